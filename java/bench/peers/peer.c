#include "peer.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t state;
static double seconds, best = 1e9;

void seed_with(int64_t seed) { state = seed; }

// SplitMix64, from Steele, Lea and Flood, "Fast splittable pseudorandom number generators".
uint64_t next_long(void) {
    uint64_t z = state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

static uint32_t next_word(void) {
    uint64_t z = state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 33) * 0x62a9d9ed799705f5;
    return ((z ^ z >> 28) * 0xcb24d0a5c88c35b3) >> 32;
}

int next_int(int bound) {
    if ((bound & (bound - 1)) == 0) return next_word() % bound;
    // Draws from the last, incomplete multiple of the bound would favour small results.
    uint32_t limit = (1u << 31) / bound * bound, draw;
    do draw = next_word() >> 1;
    while (draw >= limit);
    return draw % bound;
}

static double next_double(double low, double high) { return (next_long() >> 11) * 0x1p-53 * (high - low) + low; }

double *doubles(size_t count, double low, double high, int64_t seed) {
    double *values = allocate(count, sizeof *values);
    seed_with(seed);
    for (size_t i = 0; i < count; i++) values[i] = next_double(low, high);
    return values;
}

float *floats(size_t count, float low, float high, int64_t seed) {
    float *values = allocate(count, sizeof *values);
    seed_with(seed);
    for (size_t i = 0; i < count; i++) values[i] = next_double(low, high);
    return values;
}

void *allocate(size_t count, size_t size) {
    size_t bytes = (count * size + 63) / 64 * 64;
    void *memory = aligned_alloc(64, bytes);
    if (!memory) {
        perror("aligned_alloc");
        exit(1);
    }
    return memset(memory, 0, bytes);
}

bool timing(void) {
    static double first, last;
    static int runs;
    double now = omp_get_wtime();
    if (runs == 0) first = now;
    else if (now - last < best) best = now - last;
    last = now;
    return runs++ == 0 || now - first < seconds;
}

// The sample is the one that Outputs.sample takes in Java.
#define REPORT(name, type) \
    void name(const type *output, size_t count) { \
        printf("%.6f\n", best * 1e3); \
        for (uint32_t k = 0; k < 1000; k++) printf("%.17g ", (double)output[(k * 0x9E3779B9u) * count >> 32]); \
        puts(""); \
    }
REPORT(report_bytes, int8_t)
REPORT(report_ints, int)
REPORT(report_floats, float)
REPORT(report_doubles, double)

int main(int count, char **arguments) {
    if (count != 3) {
        fprintf(stderr, "usage: %s JOB SECONDS\n", arguments[0]);
        return 2;
    }
    seconds = atof(arguments[2]);
    for (const Job *job = JOBS; job->name; job++) {
        if (strcmp(job->name, arguments[1]) == 0) job->run();
    }
    return 0;
}
