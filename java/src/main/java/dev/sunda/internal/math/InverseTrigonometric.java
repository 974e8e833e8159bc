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
        double numerator = small ? magnitude : magnitude - 1;
        numerator = large ? -1 : numerator;
        double denominator = small ? 1 : magnitude + 1;
        denominator = large ? magnitude : denominator;
        double quadrants = small ? 0 : 0.5;
        quadrants = large ? 1 : quadrants;
        double ratio = numerator / denominator;

        // In the middle range the sum cancels, so the ratio's roundings count. There 1 / denominator = (1 - ratio) / 2.
        double residue = fma(ratio, denominator - 1 - magnitude, fma(-ratio, denominator, numerator));
        double ratioLow = small | large ? 0 : residue * fma(ratio, -0.5, 0.5);
        return copySign(offsetArctangent(quadrants, ratio, fma(quadrants, HALF_PI_LOW, ratioLow)), x);
    }

    static double atan2(double y, double x) {
        boolean steep = abs(y) > abs(x);
        double shorter = steep ? abs(x) : abs(y);
        double longer = steep ? abs(y) : abs(x);
        if (longer == 0 | longer >= 0x1p1023) {
            // Find sides with the same angle whose sum is finite and not zero. A NaN stays.
            boolean infinite = longer == Double.POSITIVE_INFINITY;
            shorter = shorter == Double.POSITIVE_INFINITY ? 1 : shorter * (infinite ? 0 : 0.5);
            longer = infinite | longer == 0 ? 1 : 0.5 * longer;
        }

        // Near a diagonal, measure from it. From one half up the difference is exact, so the ratio is monotonic.
        double diagonal = shorter + shorter > longer ? 1 : 0;
        double ratio = fma(-diagonal, longer, shorter) / fma(diagonal, shorter, longer);
        ratio = Bits.flipSign(steep ? -ratio : ratio, doubleToRawLongBits(x));
        double octantsFromVertical = copySign(steep ? diagonal : 2 - diagonal, x);
        double quadrants = fma(octantsFromVertical, -0.5, 1);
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
