package dev.sunda.internal.math;

import static dev.sunda.internal.math.Constants.LN2;
import static dev.sunda.internal.math.Constants.LN2_LOW;
import static dev.sunda.internal.math.Constants.LOG10_2;
import static dev.sunda.internal.math.Constants.LOG10_2_LOW;
import static dev.sunda.internal.math.Constants.LOG10_E;
import static dev.sunda.internal.math.Constants.LOG10_E_LOW;
import static java.lang.Double.doubleToRawLongBits;
import static java.lang.Double.longBitsToDouble;
import static java.lang.Math.abs;
import static java.lang.Math.fma;

/** Logarithms, from x = (1 + f) 2^k with 1 + f in [sqrt 1/2, sqrt 2), and ln(1 + f) = 2 atanh s for s = f / (2 + f). */
final class Logarithm {
    /** Makes any subnormal normal. */
    static final double SUBNORMAL_SCALE = 0x1p54;

    static double log(double x) {
        double m = Bits.centredSignificand(x);
        double k = Bits.centredExponent(x);
        if (!Bits.isPositiveNormal(x)) {
            m = Bits.centredSignificand(x * SUBNORMAL_SCALE);
            k = unusualExponent(x);
        }
        double f = m - 1;
        double s = f / (m + 1);
        double square = s * s;
        // 2 s = f - s f, which leaves the rounding of s in a small term only.
        double tail = fma(s, fma(square, Polynomials.log(square), -f), k * LN2_LOW);
        return fma(k, LN2, f + tail);
    }

    static double log10(double x) {
        double m = Bits.centredSignificand(x);
        double k = Bits.centredExponent(x);
        if (!Bits.isPositiveNormal(x)) {
            m = Bits.centredSignificand(x * SUBNORMAL_SCALE);
            k = unusualExponent(x);
        }
        double f = m - 1;
        double s = f / (m + 1);
        double tail = fma(excessOverTwiceS(f, s), LOG10_E, s * (2 * LOG10_E_LOW));
        double head = s * (2 * LOG10_E);
        tail += fma(s, 2 * LOG10_E, -head);
        double sum = fma(k, LOG10_2, head);
        double result = sum + (fma(k, LOG10_2, -sum) + head + fma(k, LOG10_2_LOW, tail));
        return abs(k) > Double.MAX_VALUE ? k : result;
    }

    static double log1p(double x) {
        double sum = 1 + x;
        double k = Bits.centredExponent(sum);
        double m = Bits.centredSignificand(sum);
        double f = k == 0 ? x : m - 1;
        double lost = k == 0 ? 0 : x - (sum - 1);
        double s = f / (2 + f);
        // Within 1%, 1 / sum is 2^(1 - k) (1/2 - s + s^2). For a k of 1024 the power comes out as zero, as lost is.
        double power = longBitsToDouble(doubleToRawLongBits(2.0) + doubleToRawLongBits(m) - doubleToRawLongBits(sum));
        double tail = excessOverTwiceS(f, s) + fma(lost * power, s * s - s + 0.5, k * LN2_LOW);
        double result = fma(k, LN2, fma(2, s, tail));
        result = abs(x) < 0x1p-54 ? x : result;
        return Bits.isPositiveNormal(sum) ? result : logOfSpecial(sum);
    }

    /**
     * Returns k for an x that is not positive and normal. For all but subnormals that is the logarithm itself, an
     * infinity or NaN, which the common path then carries to the result.
     */
    static double unusualExponent(double x) {
        double scaled = x * SUBNORMAL_SCALE;
        return Bits.isPositiveNormal(scaled) ? Bits.centredExponent(scaled) - 54 : logOfSpecial(x);
    }

    /** Returns f - s (2 + f), which is what the rounding of s = f / (2 + f) left undivided. */
    static double divisionResidue(double f, double s) {
        return fma(-s, f, fma(-2, s, f));
    }

    /** Returns ln(1 + f) - 2 s, allowing for the rounding of s. */
    private static double excessOverTwiceS(double f, double s) {
        double square = s * s;
        double residue = divisionResidue(f, s);
        return fma(s * square, Polynomials.log(square), fma(residue, square - s, residue));
    }

    /** The logarithm of a zero, an infinity, a NaN or a negative number. */
    private static double logOfSpecial(double x) {
        double unlessZero = x > 0 ? x : Double.NaN;
        return x == 0 ? Double.NEGATIVE_INFINITY : unlessZero;
    }

    private Logarithm() {}
}
