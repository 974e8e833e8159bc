package dev.sunda.internal.math;

import static dev.sunda.internal.math.Bits.SHIFT;
import static dev.sunda.internal.math.Constants.LN2;
import static dev.sunda.internal.math.Constants.LOG2_E;
import static dev.sunda.internal.math.Constants.LOG2_E_LOW;
import static dev.sunda.internal.math.Constants.THIRD_LOG2_E;
import static dev.sunda.internal.math.Constants.THIRD_LOG2_E_LOW;
import static java.lang.Double.doubleToRawLongBits;
import static java.lang.Math.abs;
import static java.lang.Math.floor;
import static java.lang.Math.fma;

/**
 * pow, as 2^(y log2 |x|). The exponent reaches 1024, so the logarithm is a sum of two doubles good to about 65 bits.
 * The exponent's fraction is then rounded to one double, which keeps the order of arguments however close they are.
 */
final class Power {
    /** The one exponent so close to 2 that its result could round to the wrong side of x * x. */
    private static final double JUST_BELOW_TWO = 0x1.fffffffffffffp0;

    static double pow(double x, double y) {
        if (y == 2) {
            return x * x;
        }
        double magnitude = abs(x);
        double m = Bits.centredSignificand(magnitude);
        double k = Bits.centredExponent(magnitude);
        if (!Bits.isPositiveNormal(magnitude)) {
            m = Bits.centredSignificand(magnitude * Logarithm.SUBNORMAL_SCALE);
            k = Logarithm.unusualExponent(magnitude);
        }
        double f = m - 1;
        double s = f / (m + 1);

        // log2 |x| = k + s (2 / ln 2) (1 + z / 3 + z^2 / 5 + ...), with the last three Horner steps in two parts.
        double z = s * s;
        double zLow = fma(s, s, -z);
        double series = Polynomials.log2(z);
        double inner = fma(z, series, 2 * THIRD_LOG2_E);
        double innerLow = fma(z, series, 2 * THIRD_LOG2_E - inner) + fma(zLow, series, 2 * THIRD_LOG2_E_LOW);
        double outer = fma(z, inner, 2 * LOG2_E);
        double outerLow = fma(z, inner, 2 * LOG2_E - outer) + fma(z, innerLow, fma(zLow, inner, 2 * LOG2_E_LOW));
        double log = fma(s, outer, k);
        double logLow = fma(s, outerLow, fma(s, outer, k - log));
        // The rounding of s costs residue / ((1 + s) ln 2).
        double slope = fma(s, -LOG2_E, LOG2_E) * fma(z, z + 1, 1);
        logLow = fma(Logarithm.divisionResidue(f, s), slope, logLow);

        double small = y * logLow;
        double exponent = fma(y, log, small);
        double exponentLow = fma(y, log, -exponent) + small;
        double shifted = exponent + SHIFT;
        double significand = exp2(exponent - (shifted - SHIFT) + exponentLow);
        if (x > 0 & abs(exponent) < Exponential.NORMAL_EXPONENT_LIMIT & y != JUST_BELOW_TWO) {
            return Bits.addToExponent(significand, shifted);
        }
        double power = Exponential.scaleOrSaturate(significand, shifted, y * log);
        boolean outOfOrder = y == JUST_BELOW_TWO & (power - x * x) * log > 0;
        return applySign(x, y, outOfOrder ? x * x : power);
    }

    /** Returns 2^r for |r| up to one half. */
    private static double exp2(double r) {
        double head = fma(r, LN2, 1);
        return head + fma(r * r, Polynomials.exp2(r), fma(r, LN2, 1 - head));
    }

    /** Returns x^y, given 2^(y log2 |x|). */
    private static double applySign(double x, double y, double power) {
        boolean whole = floor(y) == y;
        boolean odd = whole & floor(0.5 * y) != 0.5 * y;
        boolean undefined = !whole & x < 0 & x > Double.NEGATIVE_INFINITY;
        double signed = odd ? Bits.flipSign(power, doubleToRawLongBits(x)) : power;
        double result = undefined ? Double.NaN : signed;
        return y == 0 ? 1 : result;
    }

    private Power() {}
}
