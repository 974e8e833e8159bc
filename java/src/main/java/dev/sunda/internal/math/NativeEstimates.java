package dev.sunda.internal.math;

import static dev.sunda.internal.math.Constants.ATAN_HALF;
import static dev.sunda.internal.math.Constants.ATAN_HALF_LOW;
import static dev.sunda.internal.math.Constants.ATAN_ONE;
import static dev.sunda.internal.math.Constants.ATAN_ONE_LOW;
import static dev.sunda.internal.math.Constants.ATAN_THREE_HALVES;
import static dev.sunda.internal.math.Constants.ATAN_THREE_HALVES_LOW;
import static dev.sunda.internal.math.Estimates.UNIT;
import static java.lang.Double.NaN;
import static java.lang.Math.abs;
import static java.lang.Math.copySign;
import static java.lang.Math.fma;

/**
 * As {@link Estimates}, for the natives of {@link StrictMath}, whose results are the same on every JVM.
 *
 * <p>Those results are not nearly correctly rounded, since they carry the roundings of a reduction and of the sums that
 * follow it. So these are made here too, for both ends of an interval that holds the native's series.
 */
final class NativeEstimates {
    private static final double STEEP = 39 / 16.0;

    static double atan(double x) {
        return atan(x, UNIT);
    }

    static double atan2(double y, double x) {
        return atan2(y, x, UNIT);
    }

    static double atan(double x, double unit) {
        return copySign(angleOf(abs(x), unit), x);
    }

    static double atan2(double y, double x, double unit) {
        double angle = angleOf(abs(y / x), unit);
        return copySign(x < 0 ? 4 * ATAN_ONE - (angle - 4 * ATAN_ONE_LOW) : angle, y);
    }

    /** The angle is measured from a line whose slope is 0, 1/2, 1, 3/2 or infinite. */
    private static double angleOf(double slope, double unit) {
        double near = choose(slope, 0, 0.5, 1, 1.5, 0);
        double base = choose(slope, 0, ATAN_HALF, ATAN_ONE, ATAN_THREE_HALVES, 2 * ATAN_ONE);
        double baseLow = choose(slope, 0, ATAN_HALF_LOW, ATAN_ONE_LOW, ATAN_THREE_HALVES_LOW, 2 * ATAN_ONE_LOW);
        boolean isGentle = slope < STEEP;
        double t = (isGentle ? slope - near : -1) / (isGentle ? 1 + near * slope : slope);
        double square = t * t;
        double deficit = -t * square * Polynomials.fineAtan(square);
        double margin = fma(deficit, 3.75 * unit, t * (0.045 * unit));
        double outer = base - (deficit - margin - baseLow - t);
        boolean isSure = outer == base - (deficit + margin - baseLow - t);
        return isSure & slope > 0x1p-50 & slope < 0x1p50 ? outer : NaN;
    }

    /** Picks the number for the line from which this slope is measured. */
    private static double choose(double slope, double flat, double half, double one, double threeHalves, double steep) {
        double chosen = slope < 7 / 16.0 ? flat : half;
        chosen = slope < 11 / 16.0 ? chosen : one;
        chosen = slope < 19 / 16.0 ? chosen : threeHalves;
        return slope < STEEP ? chosen : steep;
    }

    private NativeEstimates() {}
}
