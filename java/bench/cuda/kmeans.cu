extern "C" __global__ void kmeans(int items, const float* const* __restrict__ centres, int centreCount, int dims,
                                  const float* __restrict__ points, int* __restrict__ nearest) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= items) return;
    float best = 3.4028235e38f;
    for (int c = 0; c < centreCount; c++) {
        float distance = 0;
        for (int d = 0; d < dims; d++) {
            float delta = points[i * dims + d] - centres[c][d];
            distance += delta * delta;
        }
        if (distance < best) {
            best = distance;
            nearest[i] = c;
        }
    }
}
