package dev.sunda.internal.math;

import static dev.sunda.internal.math.Constants.HALF_PI;
import static dev.sunda.internal.math.Constants.HALF_PI_LOW;
import static java.lang.Double.doubleToRawLongBits;
import static java.lang.Double.longBitsToDouble;
import static java.lang.Math.abs;
import static java.lang.Math.copySign;
import static java.lang.Math.fma;
import static java.lang.Math.sqrt;

/** asin, acos, atan and atan2, each as a multiple of pi / 4 plus an odd series in a number of at most one half. */
final class InverseTrigonometric {
    static double asin(double x) {
        double magnitude = abs(x);
        boolean steep = magnitude > 0.5;
        return copySign(offsetArc(steep ? 1 : 0, magnitude, steep ? -1 : 1), x);
    }

    static double acos(double x) {
        double magnitude = abs(x);
        boolean steep = magnitude > 0.5;
        double sign = copySign(1, x);
        return offsetArc(steep ? 1 - sign : 1, magnitude, steep ? sign : -sign);
    }

    static double atan(double x) {
        double magnitude = abs(x);
        boolean small = magnitude < 0.5;
        boolean large = magnitude > 2;
        double turned = small ? 0 : 1;
        double diagonal = small | large ? 0 : 0.5;
        double numerator = large ? -1 : magnitude - turned;
        double ratio = numerator / (large ? magnitude : fma(turned, magnitude, 1));
        double quadrants = turned - diagonal;

        // Near the diagonal the sum cancels, so the ratio's roundings count. There it is f / (2 + f), and the inverse
        // of its denominator is (1 - ratio) / 2.
        double residue = Logarithm.divisionResidue(numerator, ratio);
        double low = fma(residue, fma(-ratio, diagonal, diagonal), quadrants * HALF_PI_LOW);
        return copySign(offsetArctangent(quadrants, ratio, low), x);
    }

    static double atan2(double y, double x) {
        boolean steep = abs(y) > abs(x);
        double shorter = steep ? abs(x) : abs(y);
        double longer = steep ? abs(y) : abs(x);
        if (!(longer >= Double.MIN_NORMAL & longer < 0x1p1023)) {
            // Find sides with the same angle whose sum is finite and normal. A NaN stays.
            boolean infinite = longer == Double.POSITIVE_INFINITY;
            double scale = longer > 1 ? 0.5 : Logarithm.SUBNORMAL_SCALE;
            double besideInfinity = shorter == Double.POSITIVE_INFINITY ? 1 : shorter * 0;
            shorter = infinite ? besideInfinity : shorter * scale;
            longer = infinite | longer == 0 ? 1 : longer * scale;
        }

        // Near a diagonal, measure from it. From one half up the difference is exact, so the ratio is monotonic.
        double diagonal = shorter + shorter > longer ? 1 : 0;
        double ratio = fma(diagonal, longer, -shorter) / fma(diagonal, shorter, longer);

        // The ratio grows towards the nearest axis. Where the angle shrinks that way, the sum below is its negative.
        double side = copySign(1, x);
        double quadrants = fma(diagonal, -0.5, steep ? side : 1 - side);
        return copySign(offsetArctangent(quadrants, ratio, quadrants * HALF_PI_LOW), y);
    }

    /** Returns quadrants HALF_PI + atan ratio + low. */
    private static double offsetArctangent(double quadrants, double ratio, double low) {
        double square = ratio * ratio;
        return fma(quadrants, HALF_PI, ratio + fma(ratio * square, Polynomials.atan(square), low));
    }

    /**
     * Returns quadrants pi / 2 + sign arc, where arc is asin x up to one half, and beyond that
     * acos x = 2 asin sqrt((1 - x) / 2).
     */
    private static double offsetArc(double quadrants, double x, double sign) {
        boolean steep = x > 0.5;
        double chordSquared = fma(x, -2, 2);
        double chord = sqrt(chordSquared);
        double chordLow = fma(-chord, chord, chordSquared) * roughHalfInverse(chord);
        double square = steep ? 0.25 * chordSquared : x * x;
        double head = sign * (steep ? chord : x);
        double low = fma(sign, steep ? chordLow : 0, quadrants * HALF_PI_LOW);

        double sum = fma(quadrants, HALF_PI, head);
        double lost = fma(quadrants, HALF_PI, -sum) + head;
        return sum + (lost + fma(head * square, Polynomials.asin(square), low));
    }

    /** Returns 1 / (2 x) within 7%, by negating the bits as if they were a logarithm. It is finite for zero. */
    private static double roughHalfInverse(double x) {
        return longBitsToDouble(doubleToRawLongBits(0x1.ep1021) - doubleToRawLongBits(x));
    }

    private InverseTrigonometric() {}
}
