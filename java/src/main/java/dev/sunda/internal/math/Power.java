package dev.sunda.internal.math;

import static dev.sunda.internal.math.Bits.HIGH;
import static dev.sunda.internal.math.Bits.LOW;
import static dev.sunda.internal.math.Bits.SHIFT;
import static dev.sunda.internal.math.Constants.LN2;
import static dev.sunda.internal.math.Constants.LOG2_E;
import static dev.sunda.internal.math.Constants.LOG2_E_LOW;
import static dev.sunda.internal.math.Constants.THIRD_LOG2_E;
import static dev.sunda.internal.math.Constants.THIRD_LOG2_E_LOW;
import static java.lang.Double.doubleToRawLongBits;
import static java.lang.Double.longBitsToDouble;
import static java.lang.Math.abs;
import static java.lang.Math.floor;
import static java.lang.Math.fma;
import static java.lang.Math.sqrt;

/**
 * pow, as 2^(y log2 |x|). The exponent reaches 1024, so the logarithm is a sum of two doubles good to about 65 bits.
 * The exponent's fraction is then rounded to one double, which keeps the order of arguments however close they are.
 */
final class Power {
    /** Within so many ulps of an exponent with a shortcut, a result may round to the wrong side of the shortcut's. */
    private static final int NEAR = 4;

    /** The bits that are zero in every exponent with a shortcut. */
    private static final long FINE_BITS = Bits.FRACTION >>> 1;

    /** All that concerns shortcuts folds away if y is a constant, and so does the rest if it has one. */
    static double pow(double x, double y) {
        long raised = doubleToRawLongBits(y) + NEAR;
        double plain = longBitsToDouble(raised & ~FINE_BITS);
        boolean nearShortcut = false;
        double shortcut = Double.NaN;
        if ((raised & FINE_BITS) <= 2 * NEAR && (plain == 0.5 | (plain >= 1.5 & plain <= 4))) {
            shortcut = shortcut(x, plain);
            if (y == plain) {
                return shortcut;
            }
            nearShortcut = true;
        }

        double magnitude = abs(x);
        double m = Bits.centredSignificand(magnitude);
        double k = Bits.centredExponent(magnitude);
        if (!Bits.isPositiveNormal(magnitude)) {
            m = Bits.centredSignificand(magnitude * Logarithm.SUBNORMAL_SCALE);
            k = Logarithm.unusualExponent(magnitude);
        }
        double log = log2(m, k, HIGH);
        double logLow = log2(m, k, LOW);
        double small = y * logLow;
        double exponent = fma(y, log, small);
        double exponentLow = fma(y, log, -exponent) + small;
        double shifted = exponent + SHIFT;
        double significand = exp2(exponent - (shifted - SHIFT) + exponentLow);
        if (x > 0 & abs(exponent) < Exponential.NORMAL_EXPONENT_LIMIT & !nearShortcut) {
            return Bits.addToExponent(significand, shifted);
        }
        double power = Exponential.scaleOrSaturate(significand, shifted, y * log);
        // Away from a shortcut the limit is NaN, and so is never passed.
        double limit = abs(shortcut);
        boolean outOfOrder = (y > plain) == (log > 0) ? power < limit : power > limit;
        return applySign(x, y, outOfOrder ? limit : power);
    }

    /** Returns one of two doubles that add up to log2 (m 2^k), for m in [sqrt 1/2, sqrt 2). */
    static double log2(double m, double k, boolean part) {
        double f = m - 1;
        double s = f / (m + 1);

        // The result is k + s (2 / ln 2) (1 + z / 3 + z^2 / 5 + ...), with the last three Horner steps in two parts.
        double z = s * s;
        double zLow = fma(s, s, -z);
        double series = Polynomials.log2(z);
        double inner = fma(z, series, 2 * THIRD_LOG2_E);
        double innerLow = fma(z, series, 2 * THIRD_LOG2_E - inner) + fma(zLow, series, 2 * THIRD_LOG2_E_LOW);
        double outer = fma(z, inner, 2 * LOG2_E);
        double outerLow = fma(z, inner, 2 * LOG2_E - outer) + fma(z, innerLow, fma(zLow, inner, 2 * LOG2_E_LOW));
        double log = fma(s, outer, k);
        if (part == HIGH) {
            return log;
        }
        double logLow = fma(s, outerLow, fma(s, outer, k - log));
        // The rounding of s costs residue / ((1 + s) ln 2).
        double slope = fma(s, -LOG2_E, LOG2_E) * fma(z, z + 1, 1);
        return fma(Logarithm.divisionResidue(f, s), slope, logLow);
    }

    /** Returns x^y for a y of 0.5, 1.5, 2, 3 or 4. */
    private static double shortcut(double x, double y) {
        double square = x * x;
        if (y == 2) {
            return square;
        }
        double squareLow = fma(x, x, -square);
        double factor = y == 3 ? x : square;
        double high = square;
        double low = y == 3 ? squareLow : 2 * squareLow;
        if (y < 2) {
            // Unlike sqrt, pow gives positive results for -0 and minus infinity.
            double root = x == Double.NEGATIVE_INFINITY ? -x : sqrt(x + 0);
            if (y == 0.5) {
                return root;
            }
            factor = root;
            high = abs(x);
            low = 0.5 * fma(-root, root, x);
        }
        return product(factor, high, low);
    }

    /** Returns factor (high + low). Scaling keeps the parts in range wherever the result is. */
    private static double product(double factor, double high, double low) {
        boolean small = abs(factor) < 1;
        double scaled = factor * (small ? 0x1p64 : 0x1p-64);
        double rough = scaled * high;
        double result = fma(scaled, high, scaled * low) * (small ? 0x1p-64 : 0x1p64);
        return abs(rough) == Double.POSITIVE_INFINITY ? rough : result;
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
