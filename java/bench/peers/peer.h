// What the native peers share. Each is a program, `SUITE JOB SECONDS`, that runs one job on every core and on the
// inputs of its Java version. It prints its best milliseconds and then a sample of the output, or nothing if it lacks
// the job.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *name;
    void (*run)(void);
} Job;

// Each suite defines this. The last entry has no name.
extern const Job JOBS[];

// These give the numbers that java.util.SplittableRandom gives from the same seed.
void seed_with(int64_t seed);
uint64_t next_long(void);
int next_int(int bound);
double *doubles(size_t count, double low, double high, int64_t seed);
float *floats(size_t count, float low, float high, int64_t seed);

// Zeroed, and aligned for the widest vectors.
void *allocate(size_t count, size_t size);

// `while (timing()) body` runs the body until the time is up, and notes its best time.
bool timing(void);

void report_bytes(const int8_t *output, size_t count);
void report_ints(const int *output, size_t count);
void report_floats(const float *output, size_t count);
void report_doubles(const double *output, size_t count);
