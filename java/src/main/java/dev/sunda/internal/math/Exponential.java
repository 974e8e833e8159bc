package dev.sunda.internal.math;

import static dev.sunda.internal.math.Bits.SHIFT;
import static dev.sunda.internal.math.Constants.LN2;
import static dev.sunda.internal.math.Constants.LN2_LOW;
import static dev.sunda.internal.math.Constants.LOG2_E;
import static java.lang.Math.abs;
import static java.lang.Math.fma;

/**
 * exp and expm1, from x = k ln 2 + r with |r| at most (ln 2) / 2. The high part of r, x - k LN2, is exact: it is a
 * multiple of 2^-54 below one half.
 */
final class Exponential {
    /** Below this magnitude, a power of two times a number near 1 is normal. */
    static final double NORMAL_EXPONENT_LIMIT = 1021;

    static double exp(double x) {
        double shifted = fma(x, LOG2_E, SHIFT);
        double k = shifted - SHIFT;
        double high = fma(k, -LN2, x);
        double r = fma(k, -LN2_LOW, high);
        double significand = 1 + (high + fma(r * r, Polynomials.exp(r), k * -LN2_LOW));
        if (abs(k) < NORMAL_EXPONENT_LIMIT) {
            return Bits.addToExponent(significand, shifted);
        }
        return scaleOrSaturate(significand, shifted, k);
    }

    static double expm1(double x) {
        // The result is -1 or infinite outside these bounds. A NaN passes through.
        double bounded = x < -40 ? -40 : x;
        bounded = bounded > 710 ? 710 : bounded;
        double shifted = fma(bounded, LOG2_E, SHIFT);
        double k = shifted - SHIFT;
        double r = fma(k, -LN2, bounded);

        // e^r - 1 = head + tail. Subtracting 1 can cancel two bits, so the quadratic term is kept exactly.
        double half = 0.5 * r;
        double head = fma(half, r, r);
        double tail = fma(r * r * r, Polynomials.expm1(r), fma(half, r, r - head));
        tail = fma(k * -LN2_LOW, 1 + head + tail, tail);

        // Half of (2^k - 1) + 2^k (head + tail), since 2^k itself can overflow when the result does not.
        double scale = Bits.addToExponent(0.5, shifted);
        double base = scale - 0.5;
        double sum = fma(scale, head, base);
        double lost = fma(scale, head, base - sum) + (scale - base - 0.5);
        double result = 2 * (sum + fma(scale, tail, lost));
        return abs(x) < 0x1p-54 ? x : result;
    }

    /**
     * Returns significand 2^n for a shifted n, rounded once even if it is subnormal. {@code estimate} is n within a
     * few units; where that is far out of range, the other arguments may be anything.
     */
    static double scaleOrSaturate(double significand, double shifted, double estimate) {
        boolean large = estimate > 0;
        double scale = Bits.addToExponent(large ? 0x1p-128 : 0x1p128, shifted);
        double result = significand * scale * (large ? 0x1p128 : 0x1p-128);
        double saturated = large ? Double.POSITIVE_INFINITY : 0;
        return abs(estimate) > 1100 ? saturated : result;
    }

    private Exponential() {}
}
