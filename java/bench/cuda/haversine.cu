static __device__ double toRadians(double degrees) {
    return degrees * 0.017453292519943295;
}

// Java's Math.pow(x, 2) is a multiplication, on the JVM and in Sunda. CUDA's is a call to the general routine.
static __device__ double square(double x) {
    return x * x;
}

extern "C" __global__ void haversine(int items, const double* __restrict__ lat, const double* __restrict__ lon,
                                     double lat0, double lon0, double* __restrict__ km) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= items) return;
    double p = toRadians(lat[i]), q = toRadians(lon[i]);
    double h = square(sin((p - lat0) / 2)) + cos(lat0) * cos(p) * square(sin((q - lon0) / 2));
    km[i] = 12742 * atan2(sqrt(h), sqrt(1 - h));
}
