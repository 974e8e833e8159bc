// For the GPU kit's test: the calls of cuBLAS that the kit makes, computed on the host from the simulator's memory.
// It refuses any mode but the default. With TRANSPOSES defined, its product is wrong.

#include <stddef.h>

enum { INVALID_VALUE = 7, EXECUTION_FAILED = 13, MAX_ELEMENTS = 1 << 16 };

int cuMemcpyDtoH_v2(void* host, const float* device, size_t bytes);
int cuMemcpyHtoD_v2(float* device, const void* host, size_t bytes);

int cublasCreate_v2(void** handle) {
    *handle = handle;
    return 0;
}

int cublasGetVersion_v2(void* handle, int* version) {
    *version = 0;
    return handle ? 0 : INVALID_VALUE;
}

int cublasSetMathMode(void* handle, int mode) {
    return handle && mode == 0 ? 0 : INVALID_VALUE;
}

// A matrix is stored column after column.
int cublasSgemm_v2(void* handle, int transa, int transb, int m, int n, int k, const float* alpha, const float* a,
                   int lda, const float* b, int ldb, const float* beta, float* c, int ldc) {
    static float left[MAX_ELEMENTS], right[MAX_ELEMENTS], product[MAX_ELEMENTS];
    int is_square = m == n && k == n && lda == n && ldb == n && ldc == n;
    if (!handle || transa || transb || *beta != 0 || !is_square || n * n > MAX_ELEMENTS) return INVALID_VALUE;
    size_t bytes = sizeof(float) * n * n;
    if (cuMemcpyDtoH_v2(left, a, bytes) || cuMemcpyDtoH_v2(right, b, bytes)) return EXECUTION_FAILED;
    for (int row = 0; row < n; row++) {
        for (int column = 0; column < n; column++) {
            double sum = 0;
            for (int step = 0; step < n; step++) sum += (double) left[row + step * n] * right[step + column * n];
#ifdef TRANSPOSES
            product[column + row * n] = *alpha * sum;
#else
            product[row + column * n] = *alpha * sum;
#endif
        }
    }
    return cuMemcpyHtoD_v2(c, product, bytes) ? EXECUTION_FAILED : 0;
}
