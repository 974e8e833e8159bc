package dev.sunda.internal.math;

import static dev.sunda.internal.math.Bits.SHIFT;
import static dev.sunda.internal.math.Constants.DIGIT_SCALE;
import static dev.sunda.internal.math.Constants.HALF_PI;
import static dev.sunda.internal.math.Constants.HALF_PI_LOW;
import static dev.sunda.internal.math.Constants.QUADRANT;
import static dev.sunda.internal.math.Constants.QUADRANT_LOW;
import static dev.sunda.internal.math.Constants.QUADRANT_MIDDLE;
import static dev.sunda.internal.math.Constants.TURN_DIGITS;
import static dev.sunda.internal.math.Constants.TWO_OVER_PI;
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

    /** Like {@link Bits#SHIFT}, but for multiples of a quarter. */
    private static final double QUARTER_SHIFT = SHIFT / 4;

    /**
     * The first is a whole number of turns, and its unit is below 2^26. So those left out add under 2^-128, and no
     * double is within 2^-64 of a whole number of quarter turns. With a fixed count the loop needs no poll.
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

        if (!(abs(x) <= SHORT_REDUCTION_LIMIT)) {
            // Long multiplication of x = upper + lower by 1 / (2 pi), modulo 1, one exact column at a time. The columns
            // that are skipped are whole numbers.
            double scaled = x * (1 / DIGIT_SCALE);
            double upper = longBitsToDouble(doubleToRawLongBits(scaled) & -1L << DIGIT_WIDTH);
            double lower = scaled - upper;
            int place = firstPlace(x);
            double carried = 0;
            double turns = 0;
            double turnsLow = 0;
            shifted = QUARTER_SHIFT;
            for (int done = 0; done < COLUMNS; done++) {
                double digit = TURN_DIGITS[place++];
                double column = fma(upper, digit, carried);
                carried = lower * digit;
                column -= rint(column);
                double sum = turns + column;
                turnsLow += turns - sum + column;
                double before = shifted;
                shifted += sum;
                sum -= shifted - before;
                turns = sum + turnsLow;
                turnsLow += sum - turns;
            }
            double tail = fma(turns, 4 * HALF_PI_LOW, turnsLow * (4 * HALF_PI));
            r = fma(turns, 4 * HALF_PI, tail);
            excess = fma(turns, -4 * HALF_PI, r) - tail;
        }

        long quadrant = doubleToRawLongBits(shifted);
        if (function == TAN) {
            return tangent(quadrant, r, excess);
        }

        // Each rounding from here on keeps the order of its inputs, or is too small to undo a step between arguments.
        double square = r * r;
        double cube = r * square;
        double sinDeficit = fma(cube, Polynomials.sin(square), excess);
        double cos = fma(r, fma(r, -0.5, fma(cube, Polynomials.cos(square), excess)), 1);
        boolean even = (quadrant & 1) == 0;
        double result = function == SIN ? (even ? r - sinDeficit : cos) : (even ? cos : sinDeficit - r);
        return Bits.flipSign(result, quadrant << 62);
    }

    /** Returns the last place whose digit makes a whole number with the upper 27 bits of x, which is at least 2^23. */
    private static int firstPlace(double x) {
        int exponent = (int) (doubleToRawLongBits(x) >>> Bits.FRACTION_WIDTH) & 0x7ff;
        // A division by the width, which is exact up to 6000.
        return (exponent - Bits.EXPONENT_BIAS) * ((1 << 16) / DIGIT_WIDTH + 1) >> 16;
    }

    /** Divides the sine and the cosine as sums of two doubles. */
    private static double tangent(long quadrant, double r, double excess) {
        double square = r * r;
        double cube = r * square;
        double cubeLow = fma(r, fma(r, r, -square), fma(r, square, -cube));
        double parabola = fma(-0.5 * r, r, 1);
        double series = Polynomials.sin(square);
        double sinDeficit = fma(cube, series, fma(cubeLow, series, excess * parabola));
        double sin = r - sinDeficit;
        double sinLow = r - sin - sinDeficit;
        double parabolaLow = fma(-0.5 * r, r, 1 - parabola);
        double cosTail = fma(square * square, Polynomials.cos(square), fma(r, excess, parabolaLow));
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

    private Trigonometric() {}
}
