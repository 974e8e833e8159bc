/* The peers of ReductionTimes: unchecked, in any order, on every core, and on the JVM's own arrays. */
#include <immintrin.h>
#include <jni.h>
#include <math.h>

/* Vectors are as wide as Sunda's. */
#ifdef __AVX512BW__
typedef __m512 Floats;
#define VECTOR(operation) _mm512_##operation##_ps
#else
typedef __m256 Floats;
#define VECTOR(operation) _mm256_##operation##_ps
#endif

/* Four registers hide the latency of an addition. The count must be a multiple of STEP. */
enum { REGISTERS = 4, LANES = sizeof(Floats) / sizeof(float), STEP = REGISTERS * LANES };

JNIEXPORT jfloat JNICALL Java_dev_sunda_bench_ReductionTimes_dotInC(
        JNIEnv *env, jclass owner, jfloatArray left, jfloatArray right, jint count) {
    (void) owner;
    float *x = (*env)->GetPrimitiveArrayCritical(env, left, NULL);
    float *y = (*env)->GetPrimitiveArrayCritical(env, right, NULL);
    float total = 0;
#pragma omp parallel reduction(+ : total)
    {
        Floats sums[REGISTERS] = {0};
#pragma omp for nowait
        for (int i = 0; i < count; i += STEP) {
            for (int r = 0; r < REGISTERS; r++) {
                sums[r] += VECTOR(loadu)(x + i + r * LANES) * VECTOR(loadu)(y + i + r * LANES);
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
        Floats mins[REGISTERS];
        for (int r = 0; r < REGISTERS; r++) mins[r] = VECTOR(set1)(INFINITY);
#pragma omp for nowait
        for (int i = 0; i < count; i += STEP) {
            for (int r = 0; r < REGISTERS; r++) mins[r] = VECTOR(min)(mins[r], VECTOR(loadu)(x + i + r * LANES));
        }
        for (int k = 0; k < STEP; k++) least = fminf(least, mins[k / LANES][k % LANES]);
    }
    (*env)->ReleasePrimitiveArrayCritical(env, values, x, JNI_ABORT);
    return least;
}
