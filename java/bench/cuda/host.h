// What the kit's native programs share. They load NVIDIA's libraries at run time, and any failure ends them.

#define _GNU_SOURCE
#include <cuda.h>
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MAX_RUNS = 2001 };

static void* driver;

static void* find(void* library, const char* name) {
    void* symbol = dlsym(library, name);
    if (!symbol) errx(1, "%s", dlerror());
    return symbol;
}

// Two levels, so that cuda.h's own macros first turn a name into that of its current version.
#define CALL(name, ...) CALL_IN(driver, name, __VA_ARGS__)
#define CALL_IN(library, name, ...)                                       \
    do {                                                                  \
        static __typeof__(name)* function;                                \
        if (!function) function = find(library, #name);                   \
        int status = function(__VA_ARGS__);                               \
        if (status != 0) errx(1, #name " failed with status %d", status); \
    } while (0)

static CUdevice open_card(const char* path) {
    driver = dlopen(path, RTLD_NOW);
    if (!driver) errx(1, "%s", dlerror());
    CUdevice card;
    CALL(cuInit, 0);
    CALL(cuDeviceGet, &card, 0);
    return card;
}

static void use_card(CUdevice card) {
    CUcontext context;
    CALL(cuDevicePrimaryCtxRetain, &context, card);
    CALL(cuCtxSetCurrent, context);
}

// In microseconds.
static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

// The contents are followed by a zero byte.
static void* read_file(const char* path, size_t* bytes) {
    FILE* file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END) != 0) err(1, "%s", path);
    *bytes = ftell(file);
    rewind(file);
    void* contents = calloc(*bytes + 1, 1);
    if (!contents || fread(contents, 1, *bytes, file) != *bytes) err(1, "%s", path);
    fclose(file);
    return contents;
}

static void write_file(const char* path, const void* contents, size_t bytes) {
    FILE* file = fopen(path, "wb");
    if (!file || fwrite(contents, 1, bytes, file) != bytes || fclose(file)) err(1, "%s", path);
}

static int compare(const void* left, const void* right) {
    double a = *(const double*) left, b = *(const double*) right;
    return (a > b) - (a < b);
}

static double median(double* samples, int count) {
    qsort(samples, count, sizeof *samples, compare);
    return samples[count / 2];
}
