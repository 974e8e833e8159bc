package dev.sunda.internal.math;

import static dev.sunda.internal.math.Bits.SHIFT;
import static java.lang.Double.doubleToRawLongBits;
import static java.lang.Double.longBitsToDouble;
import static java.lang.Math.abs;
import static java.lang.Math.floor;
import static java.lang.Math.fma;
import static java.lang.Math.max;
import static java.lang.Math.min;

/** round, ulp and scalb, with the JDK's exact results but without its branches, loops and assertions. */
final class Representation {
    private static final int FLOAT_EXPONENT = 0x7f800000;

    static int round(float x) {
        float whole = (float) floor(x);
        return (int) (x - whole >= 0.5f ? whole + 1 : whole);
    }

    static long round(double x) {
        double whole = floor(x);
        whole = x - whole >= 0.5 ? whole + 1 : whole;

        // A cast to long, in two halves that each fit a shifted double.
        double upper = fma(whole, 0x1p-32, SHIFT);
        double lower = fma(upper - SHIFT, -0x1p32, whole) + SHIFT;
        long inRange = (doubleToRawLongBits(upper) << 32) + doubleToRawLongBits(lower) - doubleToRawLongBits(SHIFT);
        long saturated = x < 0 ? Long.MIN_VALUE : 0;
        saturated = x > 0 ? Long.MAX_VALUE : saturated;
        return abs(x) < 0x1p63 ? inRange : saturated;
    }

    static float ulp(float x) {
        float spacing = Float.intBitsToFloat(Float.floatToRawIntBits(x) & FLOAT_EXPONENT) * 0x1p-23f;
        spacing = spacing == 0 ? Float.MIN_VALUE : spacing;
        return x == x ? spacing : x;
    }

    static double ulp(double x) {
        double spacing = longBitsToDouble(doubleToRawLongBits(x) & Bits.EXPONENT) * 0x1p-52;
        spacing = spacing == 0 ? Double.MIN_VALUE : spacing;
        return x == x ? spacing : x;
    }

    static float scalb(float x, int n) {
        return (float) (x * Bits.powerOfTwo(clamp(n, 300)));
    }

    /** The small factor goes first: if it rounds, the whole step that follows gives zero anyway. */
    static double scalb(double x, int n) {
        int bounded = clamp(n, 2200);
        int step = n < 0 ? -1000 : 1000;
        int last = abs(bounded) > 1000 ? step : 0;
        int middle = abs(bounded) > 2000 ? step : 0;
        return x * Bits.powerOfTwo(bounded - middle - last) * Bits.powerOfTwo(middle) * Bits.powerOfTwo(last);
    }

    private static int clamp(int n, int limit) {
        return max(-limit, min(n, limit));
    }

    private Representation() {}
}
