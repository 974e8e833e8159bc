/* The peers of ReductionTimes: unchecked, in any order, on every core, and on the JVM's own arrays. */
#include <immintrin.h>
#include <jni.h>
#include <math.h>

/* Four registers of eight floats hide the latency of an addition. The count must be a multiple of STEP. */
enum { REGISTERS = 4, LANES = 8, STEP = REGISTERS * LANES };

JNIEXPORT jfloat JNICALL Java_dev_sunda_bench_ReductionTimes_dotInC(
        JNIEnv *env, jclass owner, jfloatArray left, jfloatArray right, jint count) {
    (void) owner;
    float *x = (*env)->GetPrimitiveArrayCritical(env, left, NULL);
    float *y = (*env)->GetPrimitiveArrayCritical(env, right, NULL);
    float total = 0;
#pragma omp parallel reduction(+ : total)
    {
        __m256 sums[REGISTERS] = {0};
#pragma omp for nowait
        for (int i = 0; i < count; i += STEP) {
            for (int r = 0; r < REGISTERS; r++) {
                sums[r] += _mm256_loadu_ps(x + i + r * LANES) * _mm256_loadu_ps(y + i + r * LANES);
            }
        }
        for (int k = 0; k < STEP; k++) total += sums[k / LANES][k % LANES];
    }
    (*env)->ReleasePrimitiveArrayCritical(env, right, y, JNI_ABORT);
    (*env)->ReleasePrimitiveArrayCritical(env, left, x, JNI_ABORT);
    return total;
}

/* Unlike Java's minimum, this heeds neither NaN nor the sign of zero. */
JNIEXPORT jfloat JNICALL Java_dev_sunda_bench_ReductionTimes_minInC(
        JNIEnv *env, jclass owner, jfloatArray values, jint count) {
    (void) owner;
    float *x = (*env)->GetPrimitiveArrayCritical(env, values, NULL);
    float least = INFINITY;
#pragma omp parallel reduction(min : least)
    {
        __m256 mins[REGISTERS];
        for (int r = 0; r < REGISTERS; r++) mins[r] = _mm256_set1_ps(INFINITY);
#pragma omp for nowait
        for (int i = 0; i < count; i += STEP) {
            for (int r = 0; r < REGISTERS; r++) mins[r] = _mm256_min_ps(mins[r], _mm256_loadu_ps(x + i + r * LANES));
        }
        for (int k = 0; k < STEP; k++) least = fminf(least, mins[k / LANES][k % LANES]);
    }
    (*env)->ReleasePrimitiveArrayCritical(env, values, x, JNI_ABORT);
    return least;
}
