package dev.sunda.internal.math;

import static dev.sunda.internal.math.Bits.SHIFT;
import static dev.sunda.internal.math.Constants.CBRT_2;
import static java.lang.Math.abs;
import static java.lang.Math.copySign;
import static java.lang.Math.fma;
import static java.lang.Math.sqrt;

/** cbrt and hypot. */
final class Roots {
    static double cbrt(double x) {
        double magnitude = abs(x);
        boolean subnormal = magnitude < Double.MIN_NORMAL;
        double normal = subnormal ? magnitude * 0x1p54 : magnitude;
        double m = Bits.centredSignificand(normal);
        double k = Bits.centredExponent(normal) - (subnormal ? 54 : 0);

        // |x| = cube 2^(3 n), where cube = m 2^spare and spare is -1, 0 or 1.
        double shifted = fma(k, 1.0 / 3, SHIFT);
        double spare = fma(shifted - SHIFT, -3, k);
        double cube = Bits.addToExponent(m, spare + SHIFT);
        double spareFactor = spare > 0 ? 1 / CBRT_2 : CBRT_2;
        double inverse = Polynomials.inverseCbrt(m) * (spare == 0 ? 1 : spareFactor);

        // Two terms of (1 - error)^(-2/3) give 44 bits, and a Newton step on the exact residue gives the rest.
        double inverseSquared = inverse * inverse;
        double root = cube * inverseSquared;
        double error = fma(-root, inverse, 1);
        root = fma(root * error, fma(error, 5.0 / 9, 2.0 / 3), root);
        double square = root * root;
        double residue = fma(-root, fma(root, root, -square), fma(-root, square, cube));
        root = fma(residue, inverseSquared * (1.0 / 3), root);

        double result = copySign(Bits.addToExponent(root, shifted), x);
        return Bits.isPositiveNormal(normal) ? result : x;
    }

    static double hypot(double x, double y) {
        boolean steep = abs(y) > abs(x);
        double shorter = steep ? abs(x) : abs(y);
        double longer = steep ? abs(y) : abs(x);
        if (longer > 0x1p-450 & longer < 0x1p500) {
            return diagonal(shorter, longer);
        }
        double scale = longer > 1 ? 0x1p-600 : 0x1p700;
        double result = diagonal(shorter * scale, longer * scale) * (longer > 1 ? 0x1p600 : 0x1p-700);
        boolean infinite = longer == Double.POSITIVE_INFINITY | shorter == Double.POSITIVE_INFINITY;
        return infinite ? Double.POSITIVE_INFINITY : result;
    }

    /** Two roundings in the sum and one in the root can pass one ulp, so the sum's are restored. */
    private static double diagonal(double shorter, double longer) {
        double square = longer * longer;
        double sum = fma(shorter, shorter, square);
        sum += fma(shorter, shorter, square - sum) + fma(longer, longer, -square);
        return sqrt(sum);
    }

    private Roots() {}
}
