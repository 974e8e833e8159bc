package example.llm;

import static jdk.incubator.vector.VectorOperators.ADD;
import static jdk.incubator.vector.VectorOperators.EXP;
import static jdk.incubator.vector.VectorOperators.LSHL;

import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.ShortVector;
import jdk.incubator.vector.VectorSpecies;

/** The peer's inner loops, at the processor's widest vectors. They fuse and reorder sums freely. */
final class VectorMaths {
    private static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Short> SHORTS = ShortVector.SPECIES_PREFERRED;
    private static final int LANES = FLOATS.length();
    /** Every length, and every thread's count of rows, must be a multiple of this. */
    static final int GRAIN = 2 * LANES;

    /** Puts each grain's even elements before its odd ones, which is how {@link #product} unpacks the weights. */
    static void deinterleave(float[] x, float[] out) {
        for (int j = 0; j < x.length; j += GRAIN) {
            for (int lane = 0; lane < LANES; lane++) {
                out[j + lane] = x[j + 2 * lane];
                out[j + LANES + lane] = x[j + 2 * lane + 1];
            }
        }
    }

    /** Four rows at a time share the loads of {@code x}. They lie far apart, so that each is one long stream. */
    static void product(Matrix matrix, int from, int to, float[] x, float[] out) {
        short[] bf16 = (short[]) matrix.values();
        int n = matrix.columns(), apart = (to - from) / 4, step = apart * n;
        for (int row = from; row < from + apart; row++) {
            FloatVector a = FloatVector.zero(FLOATS), b = a, c = a, d = a;
            for (int j = 0, at = row * n; j < n; j += GRAIN, at += GRAIN) {
                FloatVector even = load(x, j), odd = load(x, j + LANES);
                a = addProducts(a, bf16, at, even, odd);
                b = addProducts(b, bf16, at + step, even, odd);
                c = addProducts(c, bf16, at + 2 * step, even, odd);
                d = addProducts(d, bf16, at + 3 * step, even, odd);
            }
            out[row] = a.reduceLanes(ADD);
            out[row + apart] = b.reduceLanes(ADD);
            out[row + 2 * apart] = c.reduceLanes(ADD);
            out[row + 3 * apart] = d.reduceLanes(ADD);
        }
    }

    private static FloatVector addProducts(FloatVector sum, short[] bf16, int at, FloatVector even, FloatVector odd) {
        IntVector pairs = ShortVector.fromArray(SHORTS, bf16, at).reinterpretAsInts();
        FloatVector low = pairs.lanewise(LSHL, 16).reinterpretAsFloats();
        return pairs.and(0xFFFF0000).reinterpretAsFloats().fma(odd, low.fma(even, sum));
    }

    static float dot(float[] x, int xFrom, float[] y, int yFrom, int n) {
        FloatVector sum = FloatVector.zero(FLOATS);
        for (int j = 0; j < n; j += LANES) sum = load(x, xFrom + j).fma(load(y, yFrom + j), sum);
        return sum.reduceLanes(ADD);
    }

    /** Replaces scores by their exponentials less the greatest's, and gives the total. The array has whole grains. */
    static float exponentials(float[] scores, int n, float most) {
        for (int t = 0; t < n; t += LANES) load(scores, t).sub(most).lanewise(EXP).intoArray(scores, t);
        float total = 0;
        for (int t = 0; t < n; t++) total += scores[t];
        return total;
    }

    /** Adds up the first {@code count} rows of {@code size} elements, each times its weight and {@code scale}. */
    static void mix(float[] weights, int count, float[] rows, int size, float scale, float[] out, int outFrom) {
        for (int c = 0; c < size; c += GRAIN) {
            FloatVector low = FloatVector.zero(FLOATS), high = low;
            for (int t = 0; t < count; t++) {
                FloatVector weight = FloatVector.broadcast(FLOATS, weights[t]);
                low = load(rows, t * size + c).fma(weight, low);
                high = load(rows, t * size + c + LANES).fma(weight, high);
            }
            low.mul(scale).intoArray(out, outFrom + c);
            high.mul(scale).intoArray(out, outFrom + c + LANES);
        }
    }

    static void swiGlu(float[] gateUp, int from, int to, float[] out) {
        for (int i = from; i < to; i += LANES) {
            FloatVector gate = load(gateUp, i);
            gate.div(gate.neg().lanewise(EXP).add(1)).mul(load(gateUp, out.length + i)).intoArray(out, i);
        }
    }

    private static FloatVector load(float[] array, int at) {
        return FloatVector.fromArray(FLOATS, array, at);
    }

    private VectorMaths() {}
}
