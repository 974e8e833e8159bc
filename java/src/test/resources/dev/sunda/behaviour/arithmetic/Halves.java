import dev.sunda.behaviour.harness.Case;
import java.util.Random;

/** Java says only that a NaN stays a NaN, so the halves that are compared have just one. */
class Halves {
    private static final int HALVES = 1 << 16;

    private static int canonical(short half) {
        return (half & 0x7FFF) > 0x7C00 ? 0x7E00 : half;
    }

    static Case everyHalfAndBack() {
        short[] halves = new short[HALVES];
        for (int i = 0; i < HALVES; i++) halves[i] = (short) i;
        int[] floats = new int[HALVES], back = new int[HALVES];
        return Case.of(HALVES, i -> {
            floats[i] = Float.floatToIntBits(Float.float16ToFloat(halves[i]));
            back[i] = canonical(Float.floatToFloat16(Float.float16ToFloat((short) i)));
        }, floats, back);
    }

    /** Each tie between two halves, with the floats on either side of it, and then others of every size. */
    static Case hardFloats() {
        Random random = new Random(16);
        float[] floats = new float[4 * HALVES];
        for (int i = 0; i < HALVES; i++) {
            float low = Float.float16ToFloat((short) i), high = Float.float16ToFloat((short) (i + 1));
            float tie = (low + (Float.isInfinite(high) ? Math.copySign(65536, high) : high)) / 2;
            floats[4 * i] = tie;
            floats[4 * i + 1] = Math.nextUp(tie);
            floats[4 * i + 2] = Math.nextDown(tie);
            floats[4 * i + 3] = Float.intBitsToFloat(random.nextInt());
        }
        int[] special = {0, 1, 0x007F_FFFF, 0x7F7F_FFFF, 0x7F80_0000, 0x7F80_0001, 0x7F80_1000, 0x7FFF_FFFF};
        for (int i = 0; i < 2 * special.length; i++) floats[4 * i + 3] = Float.intBitsToFloat(special[i / 2] | i << 31);
        int[] halves = new int[floats.length];
        return Case.of(floats.length, i -> halves[i] = canonical(Float.floatToFloat16(floats[i])), halves);
    }

    /** The double lies just past a tie, and the float on it. */
    static Case aDoubleIsRoundedTwice() {
        double[] doubles = new double[100];
        for (int i = 0; i < doubles.length; i++) doubles[i] = 1 + (2 * i + 1) * 0x1p-11 + 0x1p-40;
        double[] rounded = new double[doubles.length];
        return Case.of(100, i -> rounded[i] = Float.float16ToFloat(Float.floatToFloat16((float) doubles[i])), rounded);
    }

    static Case constantsAndCapturedValues() {
        short half = (short) new Random(1).nextInt(0x7C00);
        float[] floats = new float[40];
        return Case.of(10, i -> {
            floats[4 * i] = Float.float16ToFloat((short) 0x8003);
            floats[4 * i + 1] = Float.floatToFloat16(-0.1f);
            floats[4 * i + 2] = Float.float16ToFloat(half);
            floats[4 * i + 3] = Float.floatToFloat16(half * -0.3f);
        }, floats);
    }

    static Case rowsOfHalves(int items) {
        Random random = new Random(items);
        float[] x = new float[37], y = new float[items];
        short[] w = new short[items * x.length], narrowed = new short[items];
        for (int i = 0; i < w.length; i++) w[i] = Float.floatToFloat16(random.nextFloat() - 0.5f);
        for (int j = 0; j < x.length; j++) x[j] = random.nextFloat();
        return Case.of(items, row -> {
            for (int j = 0; j < x.length; j++) y[row] += Float.float16ToFloat(w[row * x.length + j]) * x[j];
            narrowed[row] = Float.floatToFloat16(y[row]);
        }, y, narrowed);
    }
}
