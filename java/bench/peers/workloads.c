// The twelve array workloads, without checks. Nine are in workloads.ispc, and are left out where there is no ISPC.
#include <string.h>

#include "peer.h"
#include "vector_maths.h"

// Shares the items among the cores in chunks. The function takes the bounds of a chunk, and then the other arguments.
#define TIME(items, chunk, function, ...) \
    while (timing()) { \
        _Pragma("omp parallel for schedule(dynamic)") \
        for (int lo = 0; lo < (items); lo += (chunk)) { \
            function(lo, lo + (chunk) < (items) ? lo + (chunk) : (items), __VA_ARGS__); \
        } \
    }

static void time_black_scholes(void) {
    int n = 1 << 21;
    double *spot = doubles(n, 5, 30, 3), *strike = doubles(n, 1, 100, 4), *years = doubles(n, 0.25, 10, 5);
    double *call = allocate(n, sizeof *call);
    TIME(n, 1 << 14, black_scholes, spot, strike, years, call)
    report_doubles(call, n);
}

static void time_haversine(void) {
    int n = 1 << 20;
    double *lat = doubles(n, -80, 80, 15), *lon = doubles(n, -180, 180, 16), *km = allocate(n, sizeof *km);
    TIME(n, 1 << 13, haversine, lat, lon, km)
    report_doubles(km, n);
}

static void spmv(int lo, int hi, const int *start, const int *column, const double *value, const double *x, double *y) {
    for (int r = lo; r < hi; r++) {
        double sum = 0;
        for (int k = start[r]; k < start[r + 1]; k++) sum += value[k] * x[column[k]];
        y[r] = sum;
    }
}

static void time_spmv(void) {
    int rows = 1 << 18, *start = allocate(rows + 1, sizeof *start);
    seed_with(17);
    for (int r = 0; r < rows; r++) start[r + 1] = start[r] + 1 + next_int(32);
    int *column = allocate(start[rows], sizeof *column);
    for (int k = 0; k < start[rows]; k++) column[k] = next_int(rows);
    double *value = doubles(start[rows], -1, 1, 18), *x = doubles(rows, -1, 1, 19), *y = allocate(rows, sizeof *y);
    TIME(rows, 1 << 12, spmv, start, column, value, x, y)
    report_doubles(y, rows);
}

#ifdef HAS_ISPC
#include "workloads_ispc.h"

static void time_saxpy(void) {
    int n = 1 << 24;
    float *x = floats(n, -1, 1, 1), *y = floats(n, -1, 1, 2), *out = allocate(n, sizeof *out);
    TIME(n, 1 << 18, saxpy, 2.5f, x, y, out)
    report_floats(out, n);
}

static void time_mandelbrot(void) {
    int width = 1024, height = 768, *out = allocate(width * height, sizeof *out);
    TIME(height, 4, mandelbrot, width, height, 256, out)
    report_ints(out, width * height);
}

static void time_nbody(void) {
    int n = 4096;
    float *x = floats(n, -1, 1, 6), *y = floats(n, -1, 1, 7), *z = floats(n, -1, 1, 8), *mass = floats(n, 0.5f, 2, 9);
    float *acc = allocate(3 * n, sizeof *acc);
    TIME(n, 64, nbody, n, x, y, z, mass, acc)
    report_floats(acc, 3 * n);
}

static void time_matmul(void) {
    int n = 500;
    float *a = floats(n * n, -1, 1, 10), *b = floats(n * n, -1, 1, 11), *c = allocate(n * n, sizeof *c);
    TIME(n, 4, matmul, n, a, b, c)
    report_floats(c, n * n);
}

static void time_convolve(void) {
    int width = 1920, height = 1080, n = width * height;
    float *weights = floats(25, 0, 0.08f, 13);
    uint64_t *image = allocate(n, 1);
    seed_with(12);
    for (int i = 0; i < n / 8; i++) image[i] = next_long();
    uint8_t *out = allocate(n, 1);
    TIME(height, 8, convolve, width, height, (uint8_t *)image, weights, out)
    report_bytes((int8_t *)out, n);
}

static void time_monte_carlo(void) {
    int n = 1 << 15, *hits = allocate(n, sizeof *hits);
    TIME(n, 256, monte_carlo, hits)
    report_ints(hits, n);
}

static void time_kmeans(void) {
    int n = 1 << 17, *nearest = allocate(n, sizeof *nearest);
    float *points = floats(8 * n, 0, 1, 14), centres[32 * 8];
    for (int c = 0; c < 32; c++) memcpy(centres + 8 * c, floats(8, 0, 1, 100 + c), 8 * sizeof(float));
    TIME(n, 1024, kmeans, points, centres, nearest)
    report_ints(nearest, n);
}

static void time_hash_mix(void) {
    int n = 1 << 20, *out = allocate(n, sizeof *out);
    TIME(n, 1 << 13, hash_mix, out)
    report_ints(out, n);
}

static void time_raytrace(void) {
    int width = 800, height = 600;
    float *p = floats(4 * 24, -1, 1, 20), *depth = allocate(width * height, sizeof *depth);
    for (int k = 0; k < 4 * 24; k += 4) {
        p[k] *= 3;
        p[k + 1] *= 2;
        p[k + 2] = 7 + 2 * p[k + 2];
        p[k + 3] = 0.5f + 0.2f * p[k + 3];
    }
    TIME(height, 4, raytrace, width, height, p, depth)
    report_floats(depth, width * height);
}
#endif

const Job JOBS[] = {
    {"blackScholes", time_black_scholes}, {"haversine", time_haversine}, {"spmv", time_spmv},
#ifdef HAS_ISPC
    {"saxpy", time_saxpy}, {"mandelbrot", time_mandelbrot}, {"nbody", time_nbody}, {"matmul", time_matmul},
    {"convolve", time_convolve}, {"monteCarlo", time_monte_carlo}, {"kmeans", time_kmeans},
    {"hashMix", time_hash_mix}, {"raytrace", time_raytrace},
#endif
    {0},
};
