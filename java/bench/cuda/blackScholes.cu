static __device__ double normalCdf(double d) {
    double k = 1 / (1 + 0.2316419 * fabs(d));
    double poly = k * (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))));
    double tail = 0.3989422804014327 * exp(-d * d / 2) * poly;
    return d > 0 ? 1 - tail : tail;
}

extern "C" __global__ void blackScholes(int items, double vol, const double* __restrict__ years,
                                        const double* __restrict__ spot, const double* __restrict__ strike,
                                        double rate, double* __restrict__ call) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= items) return;
    double spread = vol * sqrt(years[i]);
    double d1 = (log(spot[i] / strike[i]) + (rate + vol * vol / 2) * years[i]) / spread;
    call[i] = spot[i] * normalCdf(d1) - strike[i] * exp(-rate * years[i]) * normalCdf(d1 - spread);
}
