// Compiled both by NVRTC and for the host. Each thread takes three words, and keeps up to RESULTS.

typedef unsigned long long u64;
typedef long long i64;
typedef unsigned u32;

template <class To, class From> __device__ To bits_as(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

struct Results {
    u64 *next;
    template <class T> __device__ void operator()(T value) { *next++ = value; }
    // Which NaN comes out is left open.
    __device__ void operator()(float value) { *next++ = value != value ? 1ull << 32 : bits_as<u32>(value); }
    __device__ void operator()(double value) { *next++ = value != value ? ~0ull : bits_as<u64>(value); }
};

#define KERNEL(name)                                                                     \
    __device__ void name##_body(u64 a, u64 b, u64 c, Results keep);                      \
    extern "C" __global__ void name(const u64 *__restrict__ in, u64 *__restrict__ out) { \
        u32 i = blockIdx.x * THREADS + threadIdx.x;                                      \
        name##_body(in[3 * i], in[3 * i + 1], in[3 * i + 2], {out + RESULTS * i});       \
    }                                                                                    \
    __device__ void name##_body(u64 a, u64 b, u64 c, Results keep)

template <class T, class Unsigned> __device__ void integer(T a, T b, T c, Results &keep) {
    keep((T) ((Unsigned) a * b + c));
    keep((T) ((Unsigned) a - b));
    if (b != 0 && b != (T) -1) keep(a / b);
    if (c != 0 && c != (T) -1) keep(a % c);
    keep(b / 7);
    keep(a < b ? a : b);
    keep(a > c ? a : c);
    keep((a <= b) + 2 * (a >= c) + 4 * (b == c));
    keep(a >> (b & (8 * sizeof(T) - 1)));
    keep((T) ((Unsigned) a << (c & (8 * sizeof(T) - 1))));
    keep((T) (~a & b | a ^ c));
    keep((float) a);
    keep((double) b);
}

KERNEL(narrow_integers) {
    integer<signed char, u32>(a, b, c, keep);
    integer<unsigned char, u32>(a, b, c, keep);
    integer<short, u32>(a, b, c, keep);
    integer<unsigned short, u32>(a, b, c, keep);
}

KERNEL(wide_integers) {
    integer<int, u32>(a, b, c, keep);
    integer<u32, u32>(a, b, c, keep);
    integer<i64, u64>(a, b, c, keep);
    integer<u64, u64>(a, b, c, keep);
}

KERNEL(bits) {
    u32 x = a, y = b, z = c, start = z & 15, length = z >> 4 & 15;
    keep(__popc(x)), keep(__popcll(a)), keep(__clz(x)), keep(__clzll(a)), keep(__ffs(x));
    keep(__brev(x)), keep(__brevll(a));
    keep(__mulhi(x, y)), keep(__umulhi(x, y)), keep(__mul64hi(a, b)), keep(__umul64hi(a, b));
    keep((i64) (int) x * (int) y), keep((u64) x * y + c), keep(a << 13 | a >> 51);
    keep(__funnelshift_l(x, y, z)), keep(__funnelshift_rc(x, y, z & 63)), keep(__byte_perm(x, y, z & 0x7777));
    u32 chosen, extracted, inserted;
#ifdef __CUDA_ARCH__
    asm("lop3.b32 %0, %1, %2, %3, 0xCA;" : "=r"(chosen) : "r"(x), "r"(y), "r"(z));
    asm("bfe.u32 %0, %1, %2, %3;" : "=r"(extracted) : "r"(x), "r"(start), "r"(length));
    asm("bfi.b32 %0, %1, %2, %3, %4;" : "=r"(inserted) : "r"(x), "r"(y), "r"(start), "r"(length));
#else
    u32 mask = (1 << length) - 1;
    chosen = x & y | ~x & z, extracted = x >> start & mask, inserted = y & ~(mask << start) | (x & mask) << start;
#endif
    keep(chosen), keep(extracted), keep(inserted);
}

template <class A, class B> __device__ u32 dot_bytes(u32 x, u32 y, u32 sum) {
    for (int shift = 0; shift < 32; shift += 8) sum += (A) (x >> shift) * (B) (y >> shift);
    return sum;
}

KERNEL(dots) {
    u32 x = a, y = b, z = c, sums[4];
#ifdef __CUDA_ARCH__
    asm("dp4a.s32.s32 %0, %1, %2, %3;" : "=r"(sums[0]) : "r"(x), "r"(y), "r"(z));
    asm("dp4a.s32.u32 %0, %1, %2, %3;" : "=r"(sums[1]) : "r"(x), "r"(y), "r"(z));
    asm("dp4a.u32.s32 %0, %1, %2, %3;" : "=r"(sums[2]) : "r"(x), "r"(y), "r"(z));
    asm("dp4a.u32.u32 %0, %1, %2, %3;" : "=r"(sums[3]) : "r"(x), "r"(y), "r"(z));
#else
    sums[0] = dot_bytes<signed char, signed char>(x, y, z), sums[1] = dot_bytes<signed char, unsigned char>(x, y, z);
    sums[2] = dot_bytes<unsigned char, signed char>(x, y, z), sums[3] = dot_bytes<unsigned char, unsigned char>(x, y, z);
#endif
    keep(sums[0]), keep(sums[1]), keep(sums[2]), keep(sums[3]);
}

template <class T> __device__ void floating(T a, T b, T c, Results &keep) {
    keep(a + b), keep(a - b), keep(a * b + c), keep(a / b), keep(1 / a), keep(-a);
    keep(fma(a, b, c)), keep(sqrt(a)), keep(fabs(a)), keep(copysign(a, b)), keep(fmod(a, b));
    keep(floor(a)), keep(ceil(a)), keep(trunc(a)), keep(rint(a)), keep(round(a));
    // C leaves open which zero is less, and what a signalling NaN does.
    if (a != 0) keep(fmin(a + a, b + b)), keep(fmax(a + a, b + b));
    keep((a < b) + 2 * (a <= c) + 4 * (b != c) + 8 * !(a > b) + 16 * !(b >= c) + 32 * (a == c));
    keep((float) a), keep((double) a);
    if (fabs(a) < 2e9) keep((int) a), keep((u32) fabs(a));
    if (fabs(a) < 9e18) keep((i64) a), keep((u64) fabs(a)), keep(llrint(a));
}

#define SINGLE(word) bits_as<float>((u32) ((word) >> 32))
#define DOUBLE(word) bits_as<double>(word)

KERNEL(floats) {
    floating(SINGLE(a), SINGLE(b), SINGLE(c), keep);
    floating(DOUBLE(a), DOUBLE(b), DOUBLE(c), keep);
}

#define EACH_MODE(name, ...) keep(name##_rz(__VA_ARGS__)), keep(name##_rd(__VA_ARGS__)), keep(name##_ru(__VA_ARGS__))

KERNEL(rounding) {
    EACH_MODE(__fadd, SINGLE(a), SINGLE(b));
    EACH_MODE(__fmul, SINGLE(a), SINGLE(b));
    EACH_MODE(__fdiv, SINGLE(a), SINGLE(b));
    EACH_MODE(__fsqrt, SINGLE(a));
    EACH_MODE(__fmaf, SINGLE(a), SINGLE(b), SINGLE(c));
    EACH_MODE(__dsub, DOUBLE(a), DOUBLE(b));
    EACH_MODE(__drcp, DOUBLE(a));
    EACH_MODE(__dsqrt, DOUBLE(a));
    EACH_MODE(__fma, DOUBLE(a), DOUBLE(b), DOUBLE(c));
    EACH_MODE(__double2float, DOUBLE(a));
    EACH_MODE(__ll2float, a);
    EACH_MODE(__ull2double, a);
}

// NVIDIA's maths library is a large body of PTX that no one here wrote. Its results are close to the host's.
KERNEL(close_maths) {
    double x = DOUBLE(a), y = DOUBLE(b);
    float s = SINGLE(a), t = SINGLE(b);
    keep(sin(x)), keep(cos(x)), keep(tan(x)), keep(exp(x)), keep(log(x)), keep(atan2(x, y)), keep(cbrt(x));
    keep(pow(x, y)), keep(tanh(x)), keep(hypot(x, y));
    keep(sinf(s)), keep(cosf(s)), keep(expf(s)), keep(logf(s)), keep(atan2f(s, t)), keep(powf(s, t)), keep(tanhf(s));
}

__constant__ short PRIMES[] = {2, 3, 5, 7, 11, 13, -17, 19};
__device__ double WEIGHTS[4] = {0.5, -1e300, 3};
__device__ const char *const WORDS[] = {"lane", "warp"};

struct Mixed { char tag; double weight; int counts[3]; };

__device__ __noinline__ Mixed mix(Mixed from, short step) {
    from.counts[step & 1] += step;
    return {(char) (from.tag + 1), from.weight * 2, {from.counts[2], from.counts[0], from.counts[1]}};
}

__device__ __noinline__ u32 fibonacci(u32 n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ __noinline__ u32 square(u32 n) { return n * n; }
__device__ u32 (*FUNCTIONS[])(u32) = {fibonacci, square};

__device__ __noinline__ void sort(u32 *values, int count) {
    for (int i = 1; i < count; i++) {
        for (int j = i; j > 0 && values[j - 1] > values[j]; j--) {
            u32 moved = values[j];
            values[j] = values[j - 1], values[j - 1] = moved;
        }
    }
}

KERNEL(calls_and_tables) {
    keep(PRIMES[a & 7]), keep(WEIGHTS[b & 3]), keep(WORDS[c & 1][a & 3]), keep(FUNCTIONS[a & 1](b % 11));
    Mixed mixed = mix(mix({(char) (a & 63), DOUBLE(b), {(short) a, (short) b, (short) c}}, c), a);
    keep(mixed.tag), keep(mixed.weight), keep(mixed.counts[b % 3]);
    u32 values[9];
    for (int i = 0; i < 9; i++) values[i] = a >> 5 * i ^ b;
    sort(values, 9);
    keep(values[c % 9]);
    switch (a % 7) {
        case 0: keep(b + 1); break;
        case 1: keep(c * 3);
        case 2: keep(b ^ c); break;
        case 4: return;
        case 5: keep(b % 5); break;
        default: keep(a);
    }
}

KERNEL(blocks) {
    __shared__ uint4 quads[THREADS];
    __shared__ double2 pairs[THREADS];
    __shared__ u64 sums[THREADS], wide[3];
    __shared__ u32 cells[7], keys[THREADS];
    __shared__ int least;
    __shared__ double total;
    u32 t = threadIdx.x;
    quads[t] = {(u32) a, (u32) b, (u32) c, t}, pairs[t] = {DOUBLE(a), DOUBLE(b)}, sums[t] = a, keys[t] = b;
    cells[t % 7] = 0; wide[t % 3] = 0; least = 0; total = 0;
    __syncthreads();
    uint4 quad = quads[c % THREADS];
    double2 pair = pairs[b % THREADS];
    keep(quad.x), keep(quad.y), keep(quad.z), keep(quad.w), keep(pair.x), keep(pair.y);
    atomicAdd(&cells[0], (u32) a), atomicOr(&cells[1], 1u << b % 29), atomicXor(&cells[2], (u32) c);
    atomicInc(&cells[3], 9u), atomicDec(&cells[4], 6u), atomicMin(&least, (int) a);
    atomicAdd(&total, (double) (short) a);
    atomicAdd(&wide[0], a), atomicMax(&wide[1], b), atomicXor(&cells[5], atomicExch(&cells[6], (u32) b));
    for (u64 seen = 0, found; (found = atomicCAS(&wide[2], seen, seen + c)) != seen;) seen = found;
    for (u32 half = THREADS / 2; half > 0; half /= 2) {
        if (t < half) sums[t] += sums[t + half];
        __syncthreads();
    }
    if (t == 0) sort(keys, THREADS);
    __syncthreads();
    keep(sums[0]), keep(cells[t % 5]), keep(cells[5] ^ cells[6]), keep(wide[t % 3]);
    keep(least), keep(total), keep(keys[t]);
}

template <class T> __device__ void shuffled(T value, u32 lane, Results &keep) {
    for (int width = 2; width <= 32; width *= 4) {
        keep(__shfl_sync(~0u, value, lane, width)), keep(__shfl_xor_sync(~0u, value, lane, width));
        keep(__shfl_up_sync(~0u, value, lane / 4, width)), keep(__shfl_down_sync(~0u, value, lane / 4, width));
    }
}

KERNEL(warps) {
    __shared__ u64 totals[THREADS / 32];
    shuffled((u32) a, c % 32, keep), shuffled(SINGLE(a), b % 32, keep), shuffled(DOUBLE(b), a % 32, keep);
    // Each half of a warp on its own.
    keep(__shfl_xor_sync(threadIdx.x & 16 ? 0xFFFF0000 : 0xFFFF, b, 5));
    for (u32 distance = 1; distance < 32; distance *= 2) a = a * 3 + __shfl_down_sync(~0u, a, distance);
    if (threadIdx.x % 32 == 0) totals[threadIdx.x / 32] = a;
    __syncthreads();
    keep(a), keep(totals[0] - totals[THREADS / 32 - 1]);
}
