package dev.sunda.internal.math;

import static java.lang.Double.doubleToRawLongBits;
import static java.lang.Math.abs;
import static java.lang.Math.copySign;
import static java.lang.Math.floor;
import static java.lang.Math.fma;

/**
 * Exact remainders. While a quotient fits the significand, its rounded value gives the floor or one more,
 * and a fused multiply-add gives the remainder without rounding.
 */
final class Remainder {
    static float truncated(float x, float y) {
        float dividend = abs(x);
        float divisor = abs(y);
        float quotient = dividend / divisor;
        if (quotient >= 0x1p23f) {
            return (float) truncated((double) x, (double) y);
        }
        float nearest = quotient + 0x1p23f - 0x1p23f;
        float rest = fma(-nearest, divisor, dividend);
        rest = rest < 0 ? rest + divisor : rest;
        return copySign(dividend < divisor ? dividend : rest, x);
    }

    static double truncated(double x, double y) {
        return copySign(modulo(abs(x), abs(y)), x);
    }

    /** The remainder after the nearest quotient, with ties to even. */
    static double nearest(double x, double y) {
        double divisor = abs(y);
        // If twice the divisor overflows, the dividend is below it anyway.
        double rest = modulo(abs(x), 2 * divisor);
        boolean odd = rest >= divisor;
        rest = odd ? rest - divisor : rest;
        double gap = divisor - rest;
        boolean roundUp = gap < rest | odd & gap == rest;
        return Bits.flipSign(roundUp ? -gap : rest, doubleToRawLongBits(x));
    }

    /** Neither argument may be negative. */
    private static double modulo(double dividend, double divisor) {
        double rest = dividend;
        if (rest >= divisor * 0x1p52 & divisor > 0 & rest < Double.POSITIVE_INFINITY) {
            // Long division, 50 bits a step: at most 41 steps.
            double multiple = divisor;
            do {
                multiple *= 0x1p50;
            } while (rest >= multiple * 0x1p52);
            do {
                rest = shortModulo(rest, multiple);
                multiple *= 0x1p-50;
            } while (multiple > divisor);
        }
        double result = shortModulo(rest, divisor);
        return rest < divisor ? rest : result;
    }

    /** The quotient must be below 2^52. A zero divisor or an infinity gives NaN. */
    private static double shortModulo(double dividend, double divisor) {
        double rest = fma(-floor(dividend / divisor), divisor, dividend);
        return rest < 0 ? rest + divisor : rest;
    }

    private Remainder() {}
}
