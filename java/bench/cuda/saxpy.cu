extern "C" __global__ void saxpy(int items, float* __restrict__ out, float a, const float* __restrict__ x,
                                 const float* __restrict__ y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= items) return;
    out[i] = a * x[i] + y[i];
}
