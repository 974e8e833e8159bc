package dev.sunda.internal.math;

import static dev.sunda.internal.math.Bits.HIGH;
import static dev.sunda.internal.math.Bits.LOW;
import static dev.sunda.internal.math.Bits.SHIFT;
import static dev.sunda.internal.math.Constants.INVERSE_120;
import static dev.sunda.internal.math.Constants.INVERSE_120_LOW;
import static dev.sunda.internal.math.Constants.INVERSE_6;
import static dev.sunda.internal.math.Constants.INVERSE_6_LOW;
import static dev.sunda.internal.math.Constants.LN2;
import static dev.sunda.internal.math.Constants.LN2_LOW;
import static dev.sunda.internal.math.Constants.LOG10_2;
import static dev.sunda.internal.math.Constants.LOG10_2_LOW;
import static dev.sunda.internal.math.Constants.LOG2_E;
import static dev.sunda.internal.math.Constants.QUADRANT;
import static dev.sunda.internal.math.Constants.QUADRANT_LOW;
import static dev.sunda.internal.math.Constants.QUADRANT_MIDDLE;
import static dev.sunda.internal.math.Constants.TWO_OVER_PI;
import static java.lang.Double.NaN;
import static java.lang.Double.doubleToRawLongBits;
import static java.lang.Math.abs;
import static java.lang.Math.fma;
import static java.lang.Math.rint;

/**
 * What HotSpot's stubs would return, in a form that lanes can compute, or NaN where only the stub can tell. The
 * compiler finds a method here by the name and descriptor of its namesake in {@link Math}.
 *
 * <p>A stub rounds a number that is very near the true result. So each method computes that result as a sum of two
 * doubles, and answers if all numbers within a margin of the sum round alike. A margin is relative, and covers the
 * errors of both. It holds only in the domain where it was measured; see {@code EstimatesTest}.
 *
 * <p>The rules of {@link DeviceMath} apply here too.
 */
final class Estimates {
    /** The unit of the margins. Tests give a smaller one, to find how much of each margin is needed. */
    static final double UNIT = 0x1p-52;

    /** Thousands of ulps, where a result that the JDK allows and a portable one are at most five apart. */
    private static final double FLOAT_MARGIN = 0x1p-40;

    /** Keeps a power of e normal. */
    private static final double EXPONENT_LIMIT = 700;

    /** The stub for pow loses digits with exponents in the billions, and takes 2^51 + 1/2 for an odd number. */
    private static final double POWER_LIMIT = 0x1p16;

    /** Somewhat further on, the stubs reduce an angle in another way. */
    private static final double ANGLE_LIMIT = 80_000;

    /** Closer to a zero, a stub's reduction may have lost digits. */
    private static final double LEAST_SINE = 0x1p-16;

    static double exp(double x) {
        return exp(x, UNIT);
    }

    static double log(double x) {
        return log(x, UNIT);
    }

    static double log10(double x) {
        return log10(x, UNIT);
    }

    static double pow(double x, double y) {
        return pow(x, y, UNIT);
    }

    static double sin(double x) {
        return sin(x, UNIT);
    }

    static double cos(double x) {
        return cos(x, UNIT);
    }

    static double tan(double x) {
        return tan(x, UNIT);
    }

    static double exp(double x, double unit) {
        double beyond = x < -750 ? 0 : NaN;
        double result = expOfSum(x, -0.0, 0.025 * unit);
        return abs(x) < EXPONENT_LIMIT ? result : beyond;
    }

    /** The stub's error is nearly absolute, and so counts for most near 1. */
    static double log(double x, double unit) {
        double high = scaledLog2(x, LN2, LN2_LOW, HIGH);
        double margin = abs(high) < 0.125 ? 0.018 * unit : 0.002 * unit;
        return rounded(high, scaledLog2(x, LN2, LN2_LOW, LOW), margin, Bits.isPositiveNormal(x));
    }

    static double log10(double x, double unit) {
        double high = scaledLog2(x, LOG10_2, LOG10_2_LOW, HIGH);
        double margin = abs(high) < 0.0625 ? 0.01 * unit : 0.002 * unit;
        return rounded(high, scaledLog2(x, LOG10_2, LOG10_2_LOW, LOW), margin, Bits.isPositiveNormal(x));
    }

    /** All that concerns the kind of y folds away if that is a constant. */
    static double pow(double x, double y, double unit) {
        double magnitude = abs(x);
        if (y == 3 | y == 4) {
            double square = x * x;
            double factor = y == 3 ? x : square;
            double high = square * factor;
            double low = fma(fma(x, x, -square), (y - 2) * factor, fma(square, factor, -high));
            return rounded(high, low, 0.01 * unit, magnitude > 0x1p-200 & magnitude < 0x1p200);
        }
        double log = scaledLog2(magnitude, LN2, LN2_LOW, HIGH);
        double exponent = y * log;
        double exponentLow = fma(y, scaledLog2(magnitude, LN2, LN2_LOW, LOW), fma(y, log, -exponent));
        double power = expOfSum(exponent, exponentLow, fma(abs(exponent), 0.0003 * unit, 0.01 * unit));
        double signed = rint(0.5 * y) == 0.5 * y ? power : Bits.flipSign(power, doubleToRawLongBits(x));
        boolean isDefined = Bits.isPositiveNormal(rint(y) == y ? magnitude : x);
        return isDefined & abs(y) < POWER_LIMIT & abs(exponent) < EXPONENT_LIMIT ? signed : NaN;
    }

    static double sin(double x, double unit) {
        return roundedSine(x, 0, unit);
    }

    static double cos(double x, double unit) {
        return roundedSine(x, 1, unit);
    }

    static double tan(double x, double unit) {
        double sin = sine(x, 0, HIGH), cos = sine(x, 1, HIGH);
        double inverse = 1 / cos;
        double ratio = sin * inverse;
        double residue = fma(-ratio, cos, sin) + fma(-ratio, sine(x, 1, LOW), sine(x, 0, LOW));
        return rounded(ratio, residue * inverse, 0.11 * unit, abs(x) < ANGLE_LIMIT & abs(sin * cos) > LEAST_SINE);
    }

    /** Returns a portable result if it narrows to the same float as any result near it, and otherwise NaN. */
    static double forFloat(double portable) {
        return (float) (portable * (1 + FLOAT_MARGIN)) == (float) (portable * (1 - FLOAT_MARGIN)) ? portable : NaN;
    }

    /** The same for a power with the exponent y. */
    static double forFloat(double portable, double y) {
        return forFloat(abs(y) < POWER_LIMIT ? portable : NaN);
    }

    private static double rounded(double high, double low, double margin, boolean inDomain) {
        double outer = high + fma(margin, high, low);
        return inDomain & outer == high + fma(-margin, high, low) ? outer : NaN;
    }

    /** Estimates e^(x + low), from x = k ln 2 + r with the last three Horner steps in two parts. */
    private static double expOfSum(double x, double low, double margin) {
        double shifted = fma(x, LOG2_E, SHIFT);
        double k = shifted - SHIFT;
        double r = fma(k, -LN2, x);
        double series = Polynomials.fineExp(r);
        double inner = fma(r, series, 0.5);
        double outer = fma(r, inner, 1);
        double outerLow = fma(r, fma(r, series, 0.5 - inner), fma(r, inner, 1 - outer));
        double head = fma(r, outer, 1);
        double tail = fma(r, outerLow, fma(fma(k, -LN2_LOW, low), head, fma(r, outer, 1 - head)));
        return rounded(head, tail, margin, true) * Bits.addToExponent(1, shifted);
    }

    /** Returns a part of (scale + scaleLow) log2 x, for a positive normal x. */
    private static double scaledLog2(double x, double scale, double scaleLow, boolean part) {
        double m = Bits.centredSignificand(x);
        double k = Bits.centredExponent(x);
        double log = Power.log2(m, k, HIGH);
        double high = scale * log;
        return part == HIGH ? high : fma(scale, Power.log2(m, k, LOW), fma(scaleLow, log, fma(scale, log, -high)));
    }

    private static double roundedSine(double x, int quadrants, double unit) {
        double high = sine(x, quadrants, HIGH);
        return rounded(high, sine(x, quadrants, LOW), 0.022 * unit, abs(x) < ANGLE_LIMIT & abs(high) > LEAST_SINE);
    }

    /**
     * Returns a part of sin (x + quadrants pi / 2), for 0 or 1 quadrants. That angle is n pi + r + rLow with |r| at
     * most pi / 2, so one polynomial serves all lanes.
     */
    private static double sine(double x, int quadrants, boolean part) {
        double shifted = quadrants == 0 ? fma(x, TWO_OVER_PI / 2, SHIFT) : fma(x, TWO_OVER_PI / 2, 0.5) + SHIFT;
        double q = fma(shifted - SHIFT, 2, -quadrants);
        double rough = fma(q, -QUADRANT, x);
        double r = fma(q, -QUADRANT_MIDDLE, rough);
        double rLow = fma(q, -QUADRANT_LOW, fma(q, -QUADRANT_MIDDLE, rough - r));
        if (quadrants != 0) {
            // The first step is exact unless x is below 1.
            rLow += fma(q, -QUADRANT, -rough) + x;
        }

        // sin r = r (1 + z (-1 / 6 + z (1 / 120 + z series))), with those three steps in two parts.
        double z = r * r;
        double zLow = fma(r + r, rLow, fma(r, r, -z));
        double series = Polynomials.fineSin(z);
        double inner = fma(z, series, INVERSE_120);
        double middle = fma(z, inner, -INVERSE_6);
        double outer = fma(z, middle, 1);
        double head = r * outer;
        long sign = doubleToRawLongBits(shifted) << 63;
        if (part == HIGH) {
            return Bits.flipSign(head, sign);
        }
        double innerLow = fma(z, series, INVERSE_120 - inner) + fma(zLow, series, INVERSE_120_LOW);
        double middleLow = fma(z, innerLow, fma(z, inner, -INVERSE_6 - middle) + fma(zLow, inner, -INVERSE_6_LOW));
        double outerLow = fma(z, middleLow, fma(zLow, middle, fma(z, middle, 1 - outer)));
        return Bits.flipSign(fma(r, outerLow, fma(rLow, outer, fma(r, outer, -head))), sign);
    }

    private Estimates() {}
}
