package dev.sunda.behaviour.language;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.booleans;
import static dev.sunda.behaviour.harness.Samples.bytes;
import static dev.sunda.behaviour.harness.Samples.chars;
import static dev.sunda.behaviour.harness.Samples.doubles;
import static dev.sunda.behaviour.harness.Samples.floats;
import static dev.sunda.behaviour.harness.Samples.ints;
import static dev.sunda.behaviour.harness.Samples.longs;
import static dev.sunda.behaviour.harness.Samples.shorts;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import java.util.Random;
import org.junit.jupiter.api.Tag;

/** Expressions that use the operand stack, narrow types, or algebra that does not hold in Java. */
@SuppressWarnings("lossy-conversions")
@Tag("behaviour")
@Tag("every-device")
class ExpressionsTest extends CaseSuite {
    static Case booleanOperators(int n) {
        boolean[] in = booleans(n + 1), out = new boolean[4 * n];
        boolean captured = n % 2 == 0;
        return Case.of(n, i -> {
            boolean a = in[i], b = in[i + 1];
            out[4 * i] = a & b | !a & captured;
            out[4 * i + 1] = a ^ b ^ captured;
            out[4 * i + 2] = a == b != i % 3 < 1;
            out[4 * i + 3] |= a ? b : !captured;
        }, out);
    }

    static Case narrowTypesWidenWithTheirOwnSign(int n) {
        byte[] in = bytes(n);
        float[] nibbles = new float[n];
        long[] mixed = new long[n];
        return Case.of(n, i -> {
            nibbles[i] = (in[i] & 15) - 8;
            mixed[i] = (in[i] & 0xff) + 1000L * (byte) (i + 130) + 1_000_000L * (char) in[i] + (short) (i * 300);
        }, nibbles, mixed);
    }

    static Case compoundAssignmentNarrows(int n) {
        byte[] b = bytes(n);
        short[] s = shorts(n);
        char[] c = chars(n);
        int[] v = ints(n);
        long[] l = longs(n);
        return Case.of(n, i -> {
            b[i] >>>= 1;
            b[i] += 200;
            s[i] *= c[i];
            c[i] -= b[i];
            v[i] *= 1.5;
            l[i] /= 0.3f;
        }, b, s, c, v, l);
    }

    static Case incrementsOfElementsYieldValues(int n) {
        byte[] b = bytes(n);
        int[] v = ints(n), out = new int[n];
        long[] l = longs(n);
        float[] f = floats(n);
        double[] d = doubles(n);
        return Case.of(n, i -> out[i] = mix(mix(mix(mix(b[i]++ + --b[i], v[i]--), ++l[i]), f[i]++), d[i]--),
                b, v, l, f, d, out);
    }

    static Case chainedAssignments(int n) {
        int[] a = new int[n], b = new int[n];
        long[] c = new long[n], d = new long[n];
        return Case.of(n, i -> {
            int x, y;
            long p, q;
            a[i] = x = b[i] = y = i * 3;
            c[i] = p = d[i] = q = (long) i << 33;
            a[i] += x - 2 * y + (int) (p + q >> 32);
        }, a, b, c, d);
    }

    static Case operandsAreEvaluatedLeftToRight(int n) {
        int[] out = ints(2 * n);
        return Case.of(n, i -> {
            int k = 2 * i, x = i;
            x += x++ * ++x - (x = 5) + x;
            out[k++] = out[k] + k + x;
            out[k] += out[k] = x;
        }, out);
    }

    static Case discardedResults(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            bumpReturningInt(out, i);
            bumpReturningLong(out, i);
        }, out);
    }

    private static int bumpReturningInt(int[] counts, int i) {
        return counts[i] += i;
    }

    private static long bumpReturningLong(int[] counts, int i) {
        return counts[i] *= 3;
    }

    static Case wideIncrements(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            int x = i, y = Integer.MAX_VALUE - i;
            x += 127;
            x -= 129;
            y += 32767;
            y -= 32768;
            y += 1000;
            out[i] = mix(x, y);
        }, out);
    }

    static Case constantsOfEveryEncoding(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            int h = mix(mix(mix(mix(mix(mix(mix(i, -1), 0), 1), 2), 3), 4), 5);
            h = mix(mix(mix(mix(mix(h, -128), 127), -32768), 32767), 32768);
            h = mix(mix(mix(mix(mix(mix(mix(h, 0L), 1L), -2L), 0f), 1f), 2f), -0f);
            out[i] = mix(mix(mix(h, 0.0), 1.0), -0.0);
        }, out);
    }

    static Case slotsReusedForOtherTypes(int n) {
        double[] out = new double[n];
        return Case.of(n, i -> {
            if (i % 2 == 0) {
                long wide = i * 5_000_000_000L;
                out[i] = wide;
            } else {
                float low = i * 0.5f;
                int[] high = null;
                out[i] = high == null ? low : 0;
            }
            int first = i;
            double second = first * 0.25;
            out[i] += second;
        }, out);
    }

    static Case linearValuesWrapWithinAVector(int n) {
        int[] out = new int[n];
        int nearTop = Integer.MAX_VALUE - 4;
        return Case.of(n, i -> {
            int wrapped = nearTop + i, steep = i * 0x3000_0000;
            int h = mix(mix(mix(0, (long) wrapped), (double) wrapped), wrapped > nearTop);
            h = mix(mix(mix(h, wrapped / 3), wrapped % 8), wrapped >> 1);
            h = mix(mix(mix(h, (long) steep + i), steep < 0), (i << 30) / 4);
            out[i] = mix(mix(mix(h, (byte) (i + 125) * 2), (char) (3 - i) + 1), wrapped + 1 > wrapped);
        }, out);
    }

    static Case floatingPointIsNeitherFusedNorReordered(int n) {
        float[] f = floats(n + 2);
        double[] d = doubles(n + 2);
        int[] out = new int[n];
        return Case.of(n, i -> {
            float a = f[i], b = f[i + 1], c = f[i + 2];
            double x = d[i], y = d[i + 1], z = d[i + 2];
            int h = mix(mix(mix(mix(0, a * b - c), a + b + c - a), a / 3f), a * 0f + (a - a));
            h = mix(mix(mix(mix(h, x * y - z), x + 1e16 - 1e16), x / 10), x * x - x * x);
            out[i] = mix(mix(mix(h, (float) (a * 0.1)), (float) x + (float) y), x != x);
        }, out);
    }

    static Case selectsAreNotMinOrMax(int n) {
        float[] in = {0f, -0f, Float.NaN, 1f, -1f}, out = new float[4 * n];
        return Case.of(n, i -> {
            float a = in[i % 5], b = in[i / 5 % 5];
            out[4 * i] = a < b ? a : b;
            out[4 * i + 1] = a >= b ? a : b;
            out[4 * i + 2] = a < 0 ? -a : a;
            out[4 * i + 3] = Math.min(a, b) - Math.max(a, b);
        }, out);
    }

    static Case remaindersOfAnyMagnitude(int n) {
        long[] bits = new Random(1).longs(n + 1).toArray();
        float[] f = new float[n];
        double[] d = new double[n];
        return Case.of(n, i -> {
            f[i] = Float.intBitsToFloat((int) bits[i]) % Float.intBitsToFloat((int) bits[i + 1]);
            d[i] = Double.longBitsToDouble(bits[i]) % Double.longBitsToDouble(bits[i + 1]);
        }, f, d);
    }

    static Case quotientsAtAndBesideExactMultiples(int n) {
        int[] divisors = ints(n), out = new int[n];
        int captured = n + 2;
        return Case.of(n, i -> {
            int d = divisors[i] | 1, multiple = Integer.MAX_VALUE / d * d, top = Integer.MAX_VALUE / captured - i;
            long big = Long.MAX_VALUE / d * d;
            int h = mix(mix(mix(0, multiple / d), (multiple - 1) / d), -multiple % d);
            h = mix(mix(h, top * captured / captured), (top * captured - 1) / captured);
            out[i] = mix(mix(mix(h, (big - 1) / d), (1 - big) % d), (big - i) / captured);
        }, out);
    }
}
