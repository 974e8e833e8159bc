static __device__ unsigned rotateLeft(unsigned bits, int distance) {
    return bits << distance | bits >> (32 - distance);
}

extern "C" __global__ void hashMix(int items, int* __restrict__ out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= items) return;
    unsigned h = i;
    for (int round = 0; round < 32; round++) {
        h = rotateLeft(h * 0xCC9E2D51, 15) * 0x1B873593 + round;
        h ^= h >> 16;
    }
    int remainder = (int) h % 1000;
    out[i] = (remainder < 0 ? remainder + 1000 : remainder) + __popc(h);
}
