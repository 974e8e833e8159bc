extern "C" __global__ void matmul(int items, int n, const float* __restrict__ a, const float* __restrict__ b,
                                  float* __restrict__ c) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= items) return;
    int row = i / n, col = i % n;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + col];
    c[i] = sum;
}
