// What CUDA C offers, for the host's compiler. A block's threads are real threads, and blocks take turns.

#include <barrier>
#include <cfenv>
#include <math.h>
#include <cstring>
#include <mutex>
#include <thread>
#include <vector>

#define __device__
#define __constant__ const
#define __shared__ static
#define __noinline__
#define __global__

struct Index { unsigned x; };
static thread_local Index threadIdx, blockIdx;
static std::barrier<> *block_barrier;
static std::mutex atomic_lock;

struct alignas(16) uint4 { unsigned x, y, z, w; };
struct alignas(16) double2 { double x, y; };

static void __syncthreads() { block_barrier->arrive_and_wait(); }

// The shuffles as the programming guide words them, with widths and not with PTX's masks. The whole block takes part.
template <class T> T from_thread(T value, unsigned source) {
    static T offered[THREADS];
    offered[threadIdx.x] = value;
    __syncthreads();
    value = offered[source];
    __syncthreads();
    return value;
}

template <class T> T __shfl_sync(unsigned, T value, unsigned lane, unsigned width = 32) {
    return from_thread(value, threadIdx.x / width * width + lane % width);
}

template <class T> T __shfl_up_sync(unsigned, T value, unsigned delta, unsigned width = 32) {
    return from_thread(value, threadIdx.x - (threadIdx.x % width >= delta ? delta : 0));
}

template <class T> T __shfl_down_sync(unsigned, T value, unsigned delta, unsigned width = 32) {
    return from_thread(value, threadIdx.x + (threadIdx.x % width + delta < width ? delta : 0));
}

template <class T> T __shfl_xor_sync(unsigned, T value, unsigned mask, unsigned width = 32) {
    unsigned source = threadIdx.x ^ mask;
    return from_thread(value, source / width > threadIdx.x / width ? threadIdx.x : source);
}

using Kernel = void (*)(const void *, void *);

extern "C" void run_grid(Kernel kernel, unsigned blocks, unsigned threads, const void *in, void *out) {
    std::barrier<> barrier(threads);
    block_barrier = &barrier;
    std::vector<std::jthread> block;
    for (unsigned thread = 0; thread < threads; thread++) {
        block.emplace_back([=] {
            for (threadIdx.x = thread; blockIdx.x < blocks; blockIdx.x++) {
                kernel(in, out);
                __syncthreads();
            }
        });
    }
}

#define ATOMIC(name, changed)                         \
    template <class T> T name(T *cell, T b, T c = 0) { \
        std::lock_guard guard(atomic_lock);           \
        T old = *cell;                                \
        *cell = changed;                              \
        return old;                                   \
    }
ATOMIC(atomicAdd, old + b)
ATOMIC(atomicMin, b < old ? b : old)
ATOMIC(atomicMax, b > old ? b : old)
ATOMIC(atomicAnd, old & b)
ATOMIC(atomicOr, old | b)
ATOMIC(atomicXor, old ^ b)
ATOMIC(atomicExch, b)
ATOMIC(atomicCAS, old == b ? c : old)
ATOMIC(atomicInc, old >= b ? 0 : old + 1)
ATOMIC(atomicDec, old == 0 || old > b ? b : old - 1)

// The operands and the result are volatile so that the operation stays between the two changes of mode.
#define ROUNDED(name, mode, Result, Operand, operation)                      \
    static Result name(Operand first, Operand second = 0, Operand third = 0) { \
        fesetround(mode);                                                    \
        volatile Operand a = first, b = second, c = third;                   \
        volatile Result result = operation;                                  \
        fesetround(FE_TONEAREST);                                            \
        return result;                                                       \
    }
#define DIRECTED(name, ...)                       \
    ROUNDED(name##_rz, FE_TOWARDZERO, __VA_ARGS__) \
    ROUNDED(name##_rd, FE_DOWNWARD, __VA_ARGS__)   \
    ROUNDED(name##_ru, FE_UPWARD, __VA_ARGS__)
DIRECTED(__fadd, float, float, a + b)
DIRECTED(__fmul, float, float, a * b)
DIRECTED(__fdiv, float, float, a / b)
DIRECTED(__fsqrt, float, float, sqrtf(a))
DIRECTED(__fmaf, float, float, fmaf(a, b, c))
DIRECTED(__dsub, double, double, a - b)
DIRECTED(__drcp, double, double, 1 / a)
DIRECTED(__dsqrt, double, double, sqrt(a))
DIRECTED(__fma, double, double, fma(a, b, c))
DIRECTED(__double2float, float, double, a)
DIRECTED(__ll2float, float, long long, a)
DIRECTED(__ull2double, double, unsigned long long, a)

static int __popc(unsigned a) { return __builtin_popcount(a); }
static int __popcll(unsigned long long a) { return __builtin_popcountll(a); }
static int __clz(unsigned a) { return a ? __builtin_clz(a) : 32; }
static int __clzll(unsigned long long a) { return a ? __builtin_clzll(a) : 64; }
static int __ffs(int a) { return __builtin_ffs(a); }
static int __mulhi(int a, int b) { return (long long) a * b >> 32; }
static unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long) a * b >> 32; }
static long long __mul64hi(long long a, long long b) { return (__int128) a * b >> 64; }

static unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return (unsigned __int128) a * b >> 64;
}

static unsigned __funnelshift_l(unsigned low, unsigned high, unsigned n) {
    return n % 32 ? high << n % 32 | low >> (32 - n % 32) : high;
}

static unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned n) {
    return n >= 32 ? high : n ? low >> n | high << (32 - n) : low;
}

static unsigned long long __brevll(unsigned long long a) {
    unsigned long long reversed = 0;
    for (int bit = 0; bit < 64; bit++) reversed = reversed << 1 | (a >> bit & 1);
    return reversed;
}

static unsigned __brev(unsigned a) { return __brevll(a) >> 32; }

static unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
    unsigned result = 0;
    for (int byte = 0; byte < 4; byte++) {
        unsigned chosen = selectors >> 4 * byte & 7;
        result |= ((chosen < 4 ? low : high) >> chosen % 4 * 8 & 255) << 8 * byte;
    }
    return result;
}
