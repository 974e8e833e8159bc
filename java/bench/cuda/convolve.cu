extern "C" __global__ void convolve(int items, int width, int height, const float* __restrict__ weights,
                                    const unsigned char* __restrict__ image, unsigned char* __restrict__ out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= items) return;
    int x = i % width, y = i / width;
    float sum = 0;
    for (int dy = -2; dy <= 2; dy++) {
        for (int dx = -2; dx <= 2; dx++) {
            int sx = min(max(x + dx, 0), width - 1), sy = min(max(y + dy, 0), height - 1);
            sum += weights[(dy + 2) * 5 + dx + 2] * image[sy * width + sx];
        }
    }
    out[i] = min((int) sum, 255);
}
