package dev.sunda.internal.math;

import static dev.sunda.internal.math.Bits.SHIFT;
import static dev.sunda.internal.math.Constants.HALF_PI;
import static dev.sunda.internal.math.Constants.HALF_PI_LOW;
import static dev.sunda.internal.math.Constants.QUADRANT;
import static dev.sunda.internal.math.Constants.QUADRANT_LOW;
import static dev.sunda.internal.math.Constants.QUADRANT_MIDDLE;
import static dev.sunda.internal.math.Constants.TWO_OVER_PI;
import static dev.sunda.internal.math.Constants.TWO_OVER_PI_DIGITS;
import static java.lang.Double.doubleToRawLongBits;
import static java.lang.Double.longBitsToDouble;
import static java.lang.Math.abs;
import static java.lang.Math.fma;
import static java.lang.Math.rint;

/**
 * sin, cos and tan, from x = q pi / 2 + r - excess with |r| at most pi / 4. The small part is subtracted, not added,
 * so that -0 keeps its sign.
 */
final class Trigonometric {
    private static final int SIN = 0, COS = 1, TAN = 2;

    /** Keeps q below 2^23, as {@link Constants#QUADRANT} needs. */
    static final double SHORT_REDUCTION_LIMIT = 1.3e7;

    private static final int DIGIT_WIDTH = 26;
    private static final double DIGIT_BASE = 1 << DIGIT_WIDTH;

    /**
     * The first weighs at most 2^27, so later ones add under 2^-120, and no double is within 2^-62 of a whole number of
     * quadrants. With a fixed count the loop needs no poll.
     */
    private static final int COLUMNS = 8;

    static double sin(double x) {
        return reduceAndEvaluate(x, SIN);
    }

    static double cos(double x) {
        return reduceAndEvaluate(x, COS);
    }

    static double tan(double x) {
        double result = reduceAndEvaluate(x, TAN);
        return x == 0 ? x : result;
    }

    /** The reduction has three results and may not allocate, so it calls its user. {@code function} folds away. */
    private static double reduceAndEvaluate(double x, int function) {
        double shifted = fma(x, TWO_OVER_PI, SHIFT);
        double q = shifted - SHIFT;
        double rough = fma(q, -QUADRANT, x);
        double r = fma(q, -QUADRANT_MIDDLE, rough);
        double excess = fma(q, QUADRANT_LOW, fma(q, QUADRANT_MIDDLE, r - rough));

        if (abs(x) > SHORT_REDUCTION_LIMIT) {
            // Long multiplication of x = (upper 2^26 + lower) 2^scale by 2 / pi, modulo 4, one exact column at a
            // time. The columns that are skipped are multiples of 4.
            long bits = doubleToRawLongBits(x);
            int biasedExponent = (int) ((bits & Bits.EXPONENT) >>> Bits.FRACTION_WIDTH);
            int scale = biasedExponent - (Bits.EXPONENT_BIAS + Bits.FRACTION_WIDTH);
            double significand = longBitsToDouble(bits & ~Bits.EXPONENT | doubleToRawLongBits(DIGIT_BASE));
            double upper = rint(significand);
            double lower = (significand - upper) * DIGIT_BASE;
            int place = (scale + DIGIT_WIDTH - 2) / DIGIT_WIDTH;
            double weight = Bits.powerOfTwo(scale + DIGIT_WIDTH * (1 - place));
            double previousDigit = 0;
            double fraction = 0;
            double fractionLow = x - x; // NaN for an infinity
            shifted = SHIFT;
            for (int done = 0; done < COLUMNS; done++) {
                double digit = TWO_OVER_PI_DIGITS[place++];
                double column = fma(upper, digit, lower * previousDigit) * weight;
                column = fma(-4, rint(0.25 * column), column);
                double sum = fraction + column;
                fractionLow += fraction - sum + column;
                double whole = rint(sum);
                shifted += whole;
                sum -= whole;
                fraction = sum + fractionLow;
                fractionLow += sum - fraction;
                previousDigit = digit;
                weight *= 1 / DIGIT_BASE;
            }
            r = fraction * HALF_PI;
            excess = fma(fraction, -HALF_PI, r) - fma(fraction, HALF_PI_LOW, fractionLow * HALF_PI);
        }

        long quadrant = doubleToRawLongBits(shifted);
        if (function == TAN) {
            return tangent(quadrant, r, excess);
        }
        return sine(function == COS ? quadrant + 1 : quadrant, r, excess);
    }

    private static double sine(long quadrant, double r, double excess) {
        double square = r * r;
        double parabola = parabola(r);
        double sin = r - fma(r * square, Polynomials.sin(square), excess * parabola);
        double cos = parabola + cosineTail(r, excess, parabola);
        return Bits.flipSign((quadrant & 1) == 0 ? sin : cos, quadrant << 62);
    }

    /** Divides the sine and the cosine as sums of two doubles. */
    private static double tangent(long quadrant, double r, double excess) {
        double square = r * r;
        double cube = r * square;
        double cubeLow = fma(r, fma(r, r, -square), fma(r, square, -cube));
        double parabola = parabola(r);
        double series = Polynomials.sin(square);
        double sinDeficit = fma(cube, series, fma(cubeLow, series, excess * parabola));
        double sin = r - sinDeficit;
        double sinLow = r - sin - sinDeficit;
        double cosTail = cosineTail(r, excess, parabola);
        double cos = parabola + cosTail;
        double cosLow = parabola - cos + cosTail;

        boolean even = (quadrant & 1) == 0;
        double numerator = even ? sin : cos;
        double denominator = even ? cos : sin;
        double inverse = 1 / denominator;
        double ratio = numerator * inverse;
        double residue = fma(-ratio, denominator, numerator);
        residue += fma(-ratio, even ? cosLow : sinLow, even ? sinLow : cosLow);
        return Bits.flipSign(fma(residue, inverse, ratio), quadrant << 63);
    }

    /** Returns 1 - r^2 / 2, rounded once. */
    private static double parabola(double r) {
        return fma(-0.5 * r, r, 1);
    }

    /** Returns cos(r - excess) - parabola. Restoring the parabola's rounding keeps the flat peak monotonic. */
    private static double cosineTail(double r, double excess, double parabola) {
        double square = r * r;
        double lost = fma(-0.5 * r, r, 1 - parabola);
        return fma(square * square, Polynomials.cos(square), fma(r, excess, lost));
    }

    private Trigonometric() {}
}
