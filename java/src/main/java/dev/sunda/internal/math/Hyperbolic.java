package dev.sunda.internal.math;

import static dev.sunda.internal.math.Bits.SHIFT;
import static dev.sunda.internal.math.Constants.LN2;
import static dev.sunda.internal.math.Constants.LN2_LOW;
import static dev.sunda.internal.math.Constants.LOG2_E;
import static java.lang.Math.abs;
import static java.lang.Math.copySign;
import static java.lang.Math.fma;

/** sinh, cosh and tanh. */
final class Hyperbolic {
    static double sinh(double x) {
        double result = copySign(halfSumOfExponentials(abs(x), -1), x);
        return abs(x) < 0x1p-28 ? x : result;
    }

    static double cosh(double x) {
        return halfSumOfExponentials(abs(x), 1);
    }

    /**
     * With |x| = k (ln 2) / 2 + r, w = 2^-k and c = r coth r, e^(-2 |x|) is w (c - r) / (c + r), so one division serves
     * for the exponential and for tanh.
     */
    static double tanh(double x) {
        // From 20 on the result rounds to 1.
        double magnitude = abs(x) > 20 ? 20 : abs(x);
        // The bias keeps r above -0.05, where the numerator cancels little. Leaving out LN2_LOW costs under 0.2 ulp.
        double shifted = fma(magnitude - 0.125, -2 * LOG2_E, SHIFT);
        double r = fma(shifted - SHIFT, 0.5 * LN2, magnitude);
        double w = Bits.addToExponent(1, shifted);
        double square = r * r;
        double v = fma(square, Polynomials.coth(square), -r); // c - r - 1

        // The numerator's rounding goes into the denominator too, and so fades as the result nears 1.
        double weight = fma(w, -0.5, 0.5);
        double numerator = weight + fma(weight, v, r);
        return copySign(numerator / fma(w, 1 + v, numerator), x);
    }

    /**
     * Returns (e^x + sign e^-x) / 2 for x that is not negative. With x = k ln 2 + r, the addition formulas need only
     * cosh r, sinh r and powers of two, and so no division.
     */
    private static double halfSumOfExponentials(double x, double sign) {
        double bounded = x > 710.6 ? 710.6 : x;
        double shifted = fma(bounded, LOG2_E, SHIFT);
        double k = shifted - SHIFT;
        double r = fma(k, -LN2_LOW, fma(k, -LN2, bounded));

        // Both weights are halved, and the result doubled, since k reaches 1025.
        double rising = Bits.addToExponent(0.25, shifted);
        double falling = k > 64 ? 0 : Bits.addToExponent(0.25 * sign, SHIFT - k);
        double coshWeight = rising + falling;
        double sinhWeight = rising - falling;

        double square = r * r;
        double curve = fma(coshWeight, Polynomials.cosh(square), sinhWeight * r * Polynomials.sinh(square));
        return 2 * (coshWeight + fma(sinhWeight, r, square * curve));
    }

    private Hyperbolic() {}
}
