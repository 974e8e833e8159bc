package dev.sunda.bench.jobs;

import static dev.sunda.bench.RandomArrays.floats;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/**
 * The inner work of a small language model and of vector search, written the plain way and never edited to suit the
 * compiler. It needs JDK 22, so it is compiled apart from the other benchmarks.
 */
public final class Inference {
    private static final int[][] SHAPES = {{576, 576}, {192, 576}, {1536, 576}, {576, 1536}, {49152, 576}};
    private static final int[] LAYER = {0, 1, 1, 0, 2, 2, 3};

    public static Map<String, Supplier<Job>> all() {
        Map<String, Supplier<Job>> jobs = new LinkedHashMap<>();
        jobs.put("decodeFloats", Inference::decodeFloats);
        jobs.put("decodeHalves", Inference::decodeHalves);
        jobs.put("decodeBytes", Inference::decodeBytes);
        jobs.put("attention", Inference::attention);
        jobs.put("search", Inference::search);
        return jobs;
    }

    interface Matrix {
        void times(Engine loop, float[] x, float[] out);
    }

    /** One token's matrix-vector products: 30 layers and a classifier, in five shapes, through one lambda. */
    private static Job decode(IntFunction<Matrix> ofShape) {
        int[] shape = new int[30 * LAYER.length + 1];
        Arrays.setAll(shape, k -> k == shape.length - 1 ? 4 : LAYER[k % LAYER.length]);
        Matrix[] weights = Arrays.stream(shape).mapToObj(ofShape).toArray(Matrix[]::new);
        float[][] x = new float[5][], out = new float[5][];
        for (int s = 0; s < 5; s++) {
            x[s] = floats(SHAPES[s][1], s);
            out[s] = new float[SHAPES[s][0]];
        }
        return loop -> {
            for (int k = 0; k < shape.length; k++) weights[k].times(loop, x[shape[k]], out[shape[k]]);
            return out;
        };
    }

    static Job decodeFloats() {
        return decode(shape -> {
            float[] w = floats(SHAPES[shape][0] * SHAPES[shape][1], shape);
            return (loop, x, out) -> loop.forEach(out.length, row -> {
                float sum = 0;
                for (int j = 0; j < x.length; j++) sum += w[row * x.length + j] * x[j];
                out[row] = sum;
            });
        });
    }

    static Job decodeHalves() {
        return decode(shape -> {
            float[] exact = floats(SHAPES[shape][0] * SHAPES[shape][1], shape);
            short[] w = new short[exact.length];
            for (int i = 0; i < w.length; i++) w[i] = Float.floatToFloat16(exact[i]);
            return (loop, x, out) -> loop.forEach(out.length, row -> {
                float sum = 0;
                for (int j = 0; j < x.length; j++) sum += Float.float16ToFloat(w[row * x.length + j]) * x[j];
                out[row] = sum;
            });
        });
    }

    /** Off the heap, in blocks of 34 bytes: a half-precision scale and 32 signed bytes. */
    static Job decodeBytes() {
        return decode(shape -> {
            int blocks = SHAPES[shape][1] / 32;
            SplittableRandom random = new SplittableRandom(shape);
            byte[] stored = new byte[34 * SHAPES[shape][0] * blocks], x8 = new byte[32 * blocks];
            random.nextBytes(stored);
            random.nextBytes(x8);
            for (int at = 1; at < stored.length; at += 34) stored[at] = 0x20;
            MemorySegment w = Arena.ofAuto().allocateFrom(ValueLayout.JAVA_BYTE, stored);
            return (loop, scales, out) -> loop.forEach(out.length, row -> {
                float sum = 0;
                for (int b = 0; b < blocks; b++) {
                    long at = 34L * (row * blocks + b);
                    int dot = 0;
                    for (int j = 0; j < 32; j++) dot += w.get(ValueLayout.JAVA_BYTE, at + 2 + j) * x8[32 * b + j];
                    sum += dot * Float.float16ToFloat(w.get(ValueLayout.JAVA_SHORT_UNALIGNED, at)) * scales[b];
                }
                out[row] = sum;
            });
        });
    }

    /** Nine long items, one for each head, and a length that grows from launch to launch. */
    static Job attention() {
        int heads = 9, width = 64, stride = 192, context = 2048;
        float[] q = floats(heads * width, 1), keys = floats(context * stride, 2);
        float[] values = floats(context * stride, 3);
        float[] weights = new float[heads * context], out = new float[heads * width];
        return loop -> {
            for (int position = 1984; position < 2016; position++) {
                int n = position;
                loop.forEach(heads, h -> {
                    int shared = h / 3 * width;
                    float most = Float.NEGATIVE_INFINITY, total = 0;
                    for (int p = 0; p < n; p++) {
                        float dot = 0;
                        for (int c = 0; c < width; c++) dot += q[h * width + c] * keys[p * stride + shared + c];
                        most = Math.max(most, weights[h * context + p] = dot / 8);
                    }
                    for (int p = 0; p < n; p++) {
                        total += weights[h * context + p] = (float) Math.exp(weights[h * context + p] - most);
                    }
                    Arrays.fill(out, h * width, (h + 1) * width, 0);
                    for (int p = 0; p < n; p++) {
                        float share = weights[h * context + p] / total;
                        for (int c = 0; c < width; c++) out[h * width + c] += share * values[p * stride + shared + c];
                    }
                });
            }
            return out;
        };
    }

    /** Each embedding is an array of its own. */
    static Job search() {
        float[][] embeddings = new float[200_000][];
        Arrays.setAll(embeddings, i -> floats(384, i));
        float[] query = floats(384, -1), scores = new float[embeddings.length];
        return loop -> {
            loop.forEach(scores.length, i -> {
                float dot = 0;
                for (int k = 0; k < query.length; k++) dot += embeddings[i][k] * query[k];
                scores[i] = dot;
            });
            return scores;
        };
    }

    private Inference() {}
}
