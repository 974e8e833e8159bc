// Measures what a card can do at best, for the kit's targets, and prints `key=value` lines.
//
//     run_limits DRIVER SECONDS copies BYTES            GB/s to and from page-locked memory
//     run_limits DRIVER SECONDS memory BYTES            GB/s of the card's memory: its peak, and that of a copy
//     run_limits DRIVER SECONDS product SIDE A B C LIBRARY...
//
// The last multiplies the square matrices of floats in the files A and B into C, and gives GFLOP/s. It uses the first
// cuBLAS that starts. If none does, it prints `absent=` and the reason.

#include "host.h"

// As in cublas_api.h of 12.9, which is only in a download of 600 MB. The default mode uses no TF32 for floats.
typedef struct cublasContext* cublasHandle_t;
enum { CUBLAS_OP_N = 0, CUBLAS_DEFAULT_MATH = 0 };
int cublasCreate_v2(cublasHandle_t* handle);
int cublasGetVersion_v2(cublasHandle_t handle, int* version);
int cublasSetMathMode(cublasHandle_t handle, int mode);
int cublasSgemm_v2(cublasHandle_t handle, int transa, int transb, int m, int n, int k, const float* alpha,
                   const float* a, int lda, const float* b, int ldb, const float* beta, float* c, int ldc);

// Operations are queued in batches, which hides the wait at the end, as it is hidden on Sunda's side.
enum { BATCH = 8 };

static double seconds;
static size_t bytes;
static int side;
static void *host, *cublas;
static CUdeviceptr a, b, c;
static cublasHandle_t handle;

static void upload(void) {
    CALL(cuMemcpyHtoDAsync, a, host, bytes, 0);
}

static void download(void) {
    CALL(cuMemcpyDtoHAsync, host, a, bytes, 0);
}

static void copy_on_card(void) {
    CALL(cuMemcpyDtoDAsync, b, a, bytes, 0);
}

// cuBLAS takes columns for rows, so it multiplies the transposes, in the other order.
static void multiply(void) {
    const float one = 1, zero = 0;
    CALL_IN(cublas, cublasSgemm_v2, handle, CUBLAS_OP_N, CUBLAS_OP_N, side, side, side, &one, (float*) b, side,
            (float*) a, side, &zero, (float*) c, side);
}

static double median_micros(void (*operation)(void), double deadline) {
    static double times[MAX_RUNS];
    int runs = 0;
    do {
        double start = now();
        for (int n = 0; n < BATCH; n++) operation();
        CALL(cuStreamSynchronize, 0);
        times[runs] = (now() - start) / BATCH;
    } while (++runs < MAX_RUNS && now() < deadline);
    return median(times, runs);
}

// In billions of units a second. Half of the time warms up.
static void print_rate(const char* key, double units, void (*operation)(void)) {
    median_micros(operation, now() + seconds * 1e6 / 2);
    printf("%s=%f\n", key, units / 1e3 / median_micros(operation, now() + seconds * 1e6 / 2));
}

static void time_copies(void) {
    CALL(cuMemAllocHost, &host, bytes);
    CALL(cuMemAlloc, &a, bytes);
    memset(host, 1, bytes);
    print_rate("upload.peer", bytes, upload);
    print_rate("download.peer", bytes, download);
}

// The memory's clock is in kHz, and each cycle has two transfers. The simulator tells neither attribute.
static void time_memory(CUdevice card) {
    __typeof__(cuDeviceGetAttribute)* attribute = find(driver, "cuDeviceGetAttribute");
    int kilohertz = 0, bits = 0;
    if (attribute(&kilohertz, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, card) == CUDA_SUCCESS
            && attribute(&bits, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, card) == CUDA_SUCCESS
            && kilohertz > 0 && bits > 0) {
        printf("memory.peak=%f\n", 2.0 * kilohertz * bits / 8 / 1e6);
    }
    CALL(cuMemAlloc, &a, bytes);
    CALL(cuMemAlloc, &b, bytes);
    CALL(cuMemsetD8, a, 1, bytes);
    print_rate("memory.copy", 2.0 * bytes, copy_on_card);
}

static CUdeviceptr matrix_from(const char* path) {
    size_t found;
    CUdeviceptr matrix;
    host = read_file(path, &found);
    if (found != bytes) errx(2, "%s has %zu bytes, not %zu", path, found, bytes);
    CALL(cuMemAlloc, &matrix, bytes);
    CALL(cuMemcpyHtoD, matrix, host, bytes);
    return matrix;
}

// Gives NULL, or why it cannot be used. One that is newer than the driver loads, but does not start.
static const char* start_cublas(const char* path) {
    cublas = dlopen(path, RTLD_NOW);
    if (!cublas) return dlerror();
    __typeof__(cublasCreate_v2)* create = find(cublas, "cublasCreate_v2");
    return create(&handle) == 0 ? NULL : "it does not start with this driver";
}

static void time_product(char** files, char** libraries) {
    const char* obstacle = "none was looked for";
    while (*libraries && obstacle) obstacle = start_cublas(*libraries++);
    if (obstacle) {
        printf("absent=%s\n", obstacle);
        return;
    }
    int version;
    CALL_IN(cublas, cublasSetMathMode, handle, CUBLAS_DEFAULT_MATH);
    CALL_IN(cublas, cublasGetVersion_v2, handle, &version);
    printf("cublas=%s, version %d\n", libraries[-1], version);
    bytes = sizeof(float) * side * side;
    a = matrix_from(files[0]);
    b = matrix_from(files[1]);
    CALL(cuMemAlloc, &c, bytes);
    print_rate("product.peer", 2.0 * side * side * side, multiply);
    CALL(cuMemcpyDtoH, host, c, bytes);
    write_file(files[2], host, bytes);
}

int main(int count, char** words) {
    if (count < 5) errx(2, "usage: run_limits DRIVER SECONDS copies|memory|product SIZE [A B C LIBRARY...]");
    // Whatever the host has set, cuBLAS must compute in FP32.
    setenv("NVIDIA_TF32_OVERRIDE", "0", 1);
    unsetenv("CUBLAS_EMULATE_SINGLE_PRECISION");
    CUdevice card = open_card(words[1]);
    use_card(card);
    seconds = atof(words[2]);
    side = bytes = strtoull(words[4], NULL, 10);
    if (strcmp(words[3], "copies") == 0) time_copies();
    else if (strcmp(words[3], "memory") == 0) time_memory(card);
    else if (strcmp(words[3], "product") == 0 && count >= 8) time_product(words + 5, words + 8);
    else errx(2, "cannot measure %s with these arguments", words[3]);
    return 0;
}
