extern "C" __global__ void mandelbrot(int items, int width, int height, int limit, int* __restrict__ out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= items) return;
    float cr = -2.0f + (i % width) * (3.0f / width), ci = -1.0f + (i / width) * (2.0f / height);
    float zr = 0, zi = 0;
    int count = 0;
    while (count < limit && zr * zr + zi * zi <= 4.0f) {
        float next = zr * zr - zi * zi + cr;
        zi = 2 * zr * zi + ci;
        zr = next;
        count++;
    }
    out[i] = count;
}
