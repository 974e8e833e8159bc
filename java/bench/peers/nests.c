// The loop nests as a native programmer would run them: on OpenBLAS where it applies, and otherwise in C with OpenMP.
// They fuse and reorder freely and check nothing, so they show the limit rather than the same computation.
#include <math.h>
#include <string.h>

#include "peer.h"

static void distances(void) {
    enum { N = 1500, D = 96 };
    double *points = doubles(N * D, -1, 1, 13), *out = allocate(N * N, sizeof *out);
    while (timing()) {
#pragma omp parallel for
        for (int i = 0; i < N; i++) {
            for (int j = 0; j < N; j++) {
                const double *p = points + i * D, *q = points + j * D;
                double sum = 0;
                for (int k = 0; k < D; k++) sum += (p[k] - q[k]) * (p[k] - q[k]);
                out[i * N + j] = sqrt(sum);
            }
        }
    }
    report_doubles(out, N * N);
}

static void jacobi(void) {
    enum { N = 400 };
    double *start = doubles(N * N, -1, 1, 17), *grids = allocate(2 * N * N, sizeof *grids);
    while (timing()) {
        memcpy(grids, start, N * N * sizeof *grids);
        for (int step = 0; step < 100; step++) {
            double *restrict from = grids + step % 2 * N * N, *restrict to = grids + (1 - step % 2) * N * N;
#pragma omp parallel for
            for (int i = 1; i < N - 1; i++) {
#pragma omp simd
                for (int j = i * N + 1; j < i * N + N - 1; j++) {
                    to[j] = 0.2 * (from[j] + from[j - 1] + from[j + 1] + from[j - N] + from[j + N]);
                }
            }
        }
    }
    report_doubles(grids, N * N);
}

static void floyd_warshall(void) {
    enum { N = 600 };
    int *start = allocate(N * N, sizeof *start), *path = allocate(N * N, sizeof *path);
    seed_with(18);
    for (int i = 0; i < N * N; i++) start[i] = 1 + next_int(999);
    while (timing()) {
        memcpy(path, start, N * N * sizeof *path);
        for (int k = 0; k < N; k++) {
#pragma omp parallel for
            for (int i = 0; i < N; i++) {
                int first = path[i * N + k];
#pragma omp simd
                for (int j = 0; j < N; j++) {
                    if (first + path[k * N + j] < path[i * N + j]) path[i * N + j] = first + path[k * N + j];
                }
            }
        }
    }
    report_ints(path, N * N);
}

static void elimination(void) {
    enum { N = 700 };
    double *start = doubles(N * N, -1, 1, 19), *a = allocate(N * N, sizeof *a);
    for (int i = 0; i < N; i++) start[i * N + i] += N;
    while (timing()) {
        memcpy(a, start, N * N * sizeof *a);
        for (int k = 0; k < N - 1; k++) {
#pragma omp parallel for
            for (int i = k + 1; i < N; i++) {
                double factor = a[i * N + k] /= a[k * N + k];
#pragma omp simd
                for (int j = k + 1; j < N; j++) a[i * N + j] -= factor * a[k * N + j];
            }
        }
    }
    report_doubles(a, N * N);
}

#ifdef HAS_OPENBLAS
#include <cblas.h>

static void gemm_cells(void) {
    enum { N = 1024 };
    float *a = floats(N * N, -1, 1, 1), *b = floats(N * N, -1, 1, 2), *c = allocate(N * N, sizeof *c);
    while (timing()) cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, N, N, N, 1, a, N, b, N, 0, c, N);
    report_floats(c, N * N);
}

static void gemm_doubles(int n, int seed) {
    double *a = doubles(n * n, -1, 1, seed), *b = doubles(n * n, -1, 1, seed + 1), *c = allocate(n * n, sizeof *c);
    while (timing()) cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, b, n, 0, c, n);
    report_doubles(c, n * n);
}

static void gemm_rows(void) { gemm_doubles(700, 3); }

static void gemm_interchanged(void) { gemm_doubles(1000, 5); }

static void linear_layer(void) {
    enum { BATCH = 256, IN = 768, OUT = 3072 };
    float *x = floats(BATCH * IN, -1, 1, 7), *w = floats(OUT * IN, -1, 1, 8), *bias = floats(OUT, -1, 1, 9);
    float *y = allocate(BATCH * OUT, sizeof *y);
    while (timing()) {
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, BATCH, OUT, IN, 1, x, IN, w, IN, 0, y, OUT);
#pragma omp parallel for
        for (int t = 0; t < BATCH; t++) {
            for (int o = 0; o < OUT; o++) y[t * OUT + o] = fmaxf(y[t * OUT + o] + bias[o], 0);
        }
    }
    report_floats(y, BATCH * OUT);
}

static void matrix_vector(void) {
    enum { ROWS = 8192, COLUMNS = 2048 };
    float *w = floats(ROWS * COLUMNS, -1, 1, 10), *x = floats(COLUMNS, -1, 1, 11), *y = allocate(ROWS, sizeof *y);
    while (timing()) cblas_sgemv(CblasRowMajor, CblasNoTrans, ROWS, COLUMNS, 1, w, COLUMNS, x, 1, 0, y, 1);
    report_floats(y, ROWS);
}

static void covariance(void) {
    enum { SAMPLES = 1200, M = 500 };
    double *data = doubles(SAMPLES * M, -1, 1, 12), *cov = allocate(M * M, sizeof *cov);
    while (timing()) {
        cblas_dsyrk(CblasRowMajor, CblasUpper, CblasTrans, M, SAMPLES, 1.0 / (SAMPLES - 1), data, M, 0, cov, M);
        for (int i = 0; i < M; i++) {
            for (int j = i; j < M; j++) cov[j * M + i] = cov[i * M + j];
        }
    }
    report_doubles(cov, M * M);
}

// A matrix product over unfolded patches (im2col).
static void convolution_layer(void) {
    enum { CHANNELS = 64, SIZE = 56, PADDED = SIZE + 2, TAPS = 9 * CHANNELS, PIXELS = SIZE * SIZE };
    float *in = floats(CHANNELS * PADDED * PADDED, -1, 1, 14), *w = floats(CHANNELS * TAPS, -1, 1, 15);
    float *patches = allocate(TAPS * PIXELS, sizeof *patches), *out = allocate(CHANNELS * PIXELS, sizeof *out);
    while (timing()) {
#pragma omp parallel for
        for (int tap = 0; tap < TAPS; tap++) {
            for (int y = 0; y < SIZE; y++) {
                const float *row = in + (tap / 9 * PADDED + y + tap / 3 % 3) * PADDED + tap % 3;
                memcpy(patches + (tap * SIZE + y) * SIZE, row, SIZE * sizeof *row);
            }
        }
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, CHANNELS, PIXELS, TAPS, 1, w, TAPS, patches, PIXELS, 0,
                out, PIXELS);
    }
    report_floats(out, CHANNELS * PIXELS);
}

static void transpose(void) {
    enum { N = 2048, BAND = 64 };
    float *a = floats(N * N, -1, 1, 16), *t = allocate(N * N, sizeof *t);
    while (timing()) {
#pragma omp parallel for
        for (int i = 0; i < N; i += BAND) {
            cblas_somatcopy(CblasRowMajor, CblasTrans, N, BAND, 1, a + i, N, t + i * N, N);
        }
    }
    report_floats(t, N * N);
}
#endif

const Job JOBS[] = {
    {"distances", distances}, {"jacobi", jacobi}, {"floydWarshall", floyd_warshall}, {"elimination", elimination},
#ifdef HAS_OPENBLAS
    {"gemmCells", gemm_cells}, {"gemmRows", gemm_rows}, {"gemmInterchanged", gemm_interchanged},
    {"linearLayer", linear_layer}, {"matrixVector", matrix_vector}, {"covariance", covariance},
    {"convolutionLayer", convolution_layer}, {"transpose", transpose},
#endif
    {0},
};
