// Model inference as a native programmer would run it: on OpenBLAS, in intrinsics at the processor's full width, or in
// C with OpenMP. These fuse and reorder freely and check nothing.
#include <immintrin.h>
#include <math.h>
#include <string.h>

#include "peer.h"

enum { SHAPES = 5, PRODUCTS = 30 * 7 + 1 };
static const int ROWS[SHAPES] = {576, 192, 1536, 576, 49152}, COLUMNS[SHAPES] = {576, 576, 576, 1536, 576};
static const int LAYER[] = {0, 1, 1, 0, 2, 2, 3};

// A way to store matrices. `make` gives the weights of a shape, at `block_bytes` for each 32 of them.
typedef struct {
    int block_bytes;
    void *(*make)(int shape);
    void (*times)(const void *weights, int rows, int columns, const float *x, float *out);
} Format;

static size_t bytes_of(Format format, int shape) {
    return (size_t)ROWS[shape] * COLUMNS[shape] / 32 * format.block_bytes;
}

// One token's products. As in Java, matrices of one shape are equal, but each has memory of its own.
__attribute__((unused)) static void decode(Format format) {
    void *originals[SHAPES], *weights[PRODUCTS];
    float *x[SHAPES];
    int shapes[PRODUCTS], starts[SHAPES + 1] = {0};
    for (int s = 0; s < SHAPES; s++) {
        originals[s] = format.make(s);
        x[s] = floats(COLUMNS[s], -1, 1, s);
        starts[s + 1] = starts[s] + ROWS[s];
    }
    for (int k = 0; k < PRODUCTS; k++) {
        int s = shapes[k] = k == PRODUCTS - 1 ? SHAPES - 1 : LAYER[k % 7];
        weights[k] = memcpy(allocate(bytes_of(format, s), 1), originals[s], bytes_of(format, s));
    }
    float *out = allocate(starts[SHAPES], sizeof *out);
    while (timing()) {
        for (int k = 0; k < PRODUCTS; k++) {
            int s = shapes[k];
            format.times(weights[k], ROWS[s], COLUMNS[s], x[s], out + starts[s]);
        }
    }
    report_floats(out, starts[SHAPES]);
}

#ifdef HAS_OPENBLAS
#include <cblas.h>

static void *make_floats(int shape) { return floats(ROWS[shape] * COLUMNS[shape], -1, 1, shape); }

static void times_floats(const void *weights, int rows, int columns, const float *x, float *out) {
#pragma omp parallel for
    for (int row = 0; row < rows; row++) {
        out[row] = cblas_sdot(columns, (const float *)weights + (size_t)row * columns, 1, x, 1);
    }
}

static void decode_floats(void) { decode((Format){32 * 4, make_floats, times_floats}); }

static void search(void) {
    enum { COUNT = 200000, WIDTH = 384 };
    float *embeddings = allocate(COUNT * WIDTH, sizeof *embeddings), *scores = allocate(COUNT, sizeof *scores);
    for (int i = 0; i < COUNT; i++) memcpy(embeddings + i * WIDTH, floats(WIDTH, -1, 1, i), WIDTH * sizeof(float));
    float *query = floats(WIDTH, -1, 1, -1);
    while (timing()) times_floats(embeddings, COUNT, WIDTH, query, scores);
    report_floats(scores, COUNT);
}
#endif

#ifdef __AVX2__
#ifdef __AVX512BW__
typedef __m512 Floats;

static Floats widen(const uint16_t *halves) { return _mm512_cvtph_ps(_mm256_load_si256((const __m256i *)halves)); }

// The lanes add up to the dot product of 32 bytes.
static Floats dot_bytes(__m256i a, __m256i b) {
    return _mm512_cvtepi32_ps(_mm512_madd_epi16(_mm512_cvtepi8_epi16(a), _mm512_cvtepi8_epi16(b)));
}
#else
typedef __m256 Floats;

static Floats widen(const uint16_t *halves) { return _mm256_cvtph_ps(_mm_load_si128((const __m128i *)halves)); }

static __m256i dot_half(__m128i a, __m128i b) {
    return _mm256_madd_epi16(_mm256_cvtepi8_epi16(a), _mm256_cvtepi8_epi16(b));
}

static Floats dot_bytes(__m256i a, __m256i b) {
    __m256i low = dot_half(_mm256_castsi256_si128(a), _mm256_castsi256_si128(b));
    __m256i high = dot_half(_mm256_extracti128_si256(a, 1), _mm256_extracti128_si256(b, 1));
    return _mm256_cvtepi32_ps(_mm256_add_epi32(low, high));
}
#endif

enum { LANES = sizeof(Floats) / sizeof(float) };

static float total(Floats lanes) {
    float sum = 0;
    for (int lane = 0; lane < LANES; lane++) sum += lanes[lane];
    return sum;
}

static void *make_halves(int shape) {
    int count = ROWS[shape] * COLUMNS[shape];
    float *exact = floats(count, -1, 1, shape);
    uint16_t *halves = allocate(count, sizeof *halves);
    for (int i = 0; i < count; i++) halves[i] = _cvtss_sh(exact[i], _MM_FROUND_TO_NEAREST_INT);
    return halves;
}

static void times_halves(const void *weights, int rows, int columns, const float *x, float *out) {
#pragma omp parallel for
    for (int row = 0; row < rows; row++) {
        const uint16_t *halves = (const uint16_t *)weights + (size_t)row * columns;
        Floats sums[4] = {0};
        for (int j = 0; j < columns / LANES; j += 4) {
            for (int k = 0; k < 4; k++) sums[k] += widen(halves + (j + k) * LANES) * ((const Floats *)x)[j + k];
        }
        out[row] = total(sums[0] + sums[1] + sums[2] + sums[3]);
    }
}

static void decode_halves(void) { decode((Format){32 * 2, make_halves, times_halves}); }

typedef struct {
    uint16_t scale;
    int8_t bytes[32];
} Block;

// The quantised vector that goes with each shape.
static __m256i *quantised[SHAPES];

static void *random_bytes(size_t count) {
    uint64_t *words = allocate(count, 1);
    for (size_t i = 0; i < count / 8; i++) words[i] = next_long();
    return words;
}

static void *make_bytes(int shape) {
    int count = ROWS[shape] * COLUMNS[shape] / 32;
    seed_with(shape);
    uint8_t *stored = random_bytes(count * sizeof(Block));
    quantised[shape] = random_bytes(COLUMNS[shape]);
    for (int b = 0; b < count; b++) stored[b * sizeof(Block) + 1] = 0x20;
    return stored;
}

static void times_bytes(const void *weights, int rows, int columns, const float *scales, float *out) {
    int shape = 0;
    while (ROWS[shape] != rows || COLUMNS[shape] != columns) shape++;
    const __m256i *x = quantised[shape];
#pragma omp parallel for
    for (int row = 0; row < rows; row++) {
        const Block *blocks = (const Block *)weights + (size_t)row * (columns / 32);
        Floats sum = {0};
        for (int b = 0; b < columns / 32; b++) {
            __m256i bytes = _mm256_loadu_si256((const __m256i *)blocks[b].bytes);
            sum += dot_bytes(bytes, x[b]) * (_cvtsh_ss(blocks[b].scale) * scales[b]);
        }
        out[row] = total(sum);
    }
}

static void decode_bytes(void) { decode((Format){sizeof(Block), make_bytes, times_bytes}); }
#endif

static void attention(void) {
    enum { HEADS = 9, WIDTH = 64, STRIDE = 192, CONTEXT = 2048 };
    float *q = floats(HEADS * WIDTH, -1, 1, 1), *keys = floats(CONTEXT * STRIDE, -1, 1, 2);
    float *values = floats(CONTEXT * STRIDE, -1, 1, 3), *out = allocate(HEADS * WIDTH, sizeof *out);
    while (timing()) {
        for (int n = 1984; n < 2016; n++) {
#pragma omp parallel for
            for (int h = 0; h < HEADS; h++) {
                int shared = h / 3 * WIDTH;
                float weights[CONTEXT], mixed[WIDTH] = {0}, most = -1e30f, sum = 0;
                for (int p = 0; p < n; p++) {
                    float dot = 0;
                    for (int c = 0; c < WIDTH; c++) dot += q[h * WIDTH + c] * keys[p * STRIDE + shared + c];
                    most = fmaxf(most, weights[p] = dot / 8);
                }
                for (int p = 0; p < n; p++) sum += weights[p] = expf(weights[p] - most);
                for (int p = 0; p < n; p++) {
                    for (int c = 0; c < WIDTH; c++) mixed[c] += weights[p] / sum * values[p * STRIDE + shared + c];
                }
                memcpy(out + h * WIDTH, mixed, sizeof mixed);
            }
        }
    }
    report_floats(out, HEADS * WIDTH);
}

const Job JOBS[] = {
    {"attention", attention},
#ifdef HAS_OPENBLAS
    {"decodeFloats", decode_floats}, {"search", search},
#endif
#ifdef __AVX2__
    {"decodeHalves", decode_halves}, {"decodeBytes", decode_bytes},
#endif
    {0},
};
