static __device__ float nextFloat(unsigned* state) {
    *state ^= *state << 13;
    *state ^= *state >> 17;
    *state ^= *state << 5;
    return (*state >> 8) * 0x1p-24f;
}

extern "C" __global__ void monteCarlo(int items, int* __restrict__ hits) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= items) return;
    unsigned state = i * 0x9E3779B9 | 1;
    int inside = 0;
    for (int trial = 0; trial < 512; trial++) {
        float x = nextFloat(&state), y = nextFloat(&state);
        if (x * x + y * y <= 1.0f) inside++;
    }
    hits[i] = inside;
}
