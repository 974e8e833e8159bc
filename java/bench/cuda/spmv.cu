extern "C" __global__ void spmv(int items, const int* __restrict__ start, const double* __restrict__ value,
                                const double* __restrict__ x, const int* __restrict__ column,
                                double* __restrict__ y) {
    int r = blockIdx.x * blockDim.x + threadIdx.x;
    if (r >= items) return;
    double sum = 0;
    for (int k = start[r]; k < start[r + 1]; k++) sum += value[k] * x[column[k]];
    y[r] = sum;
}
