package dev.sunda.internal.math;

import static java.lang.Double.doubleToRawLongBits;
import static java.lang.Double.longBitsToDouble;

/** Moves between doubles and their fields without casts or arithmetic shifts, which AVX2 lacks for longs. */
final class Bits {
    static final int FRACTION_WIDTH = 52;
    static final int EXPONENT_BIAS = 1023;
    static final long SIGN = Long.MIN_VALUE;
    static final long FRACTION = (1L << FRACTION_WIDTH) - 1;
    static final long EXPONENT = ~(SIGN | FRACTION);

    /**
     * Adding this to a number below 2^51 in magnitude rounds it to an integer n, and leaves n in the low bits of the
     * sum in two's complement. Such a sum is called "shifted".
     */
    static final double SHIFT = 0x1.8p52;

    /**
     * Which of the two doubles that make up a number is wanted. A method is called once for each, and the compiler
     * merges what the calls have in common.
     */
    static final boolean HIGH = true, LOW = false;

    /** Returns x 2^n for a shifted n. Both x and the result must be normal. */
    static double addToExponent(double x, double shifted) {
        return longBitsToDouble(doubleToRawLongBits(x) + (doubleToRawLongBits(shifted) << FRACTION_WIDTH));
    }

    /** Returns 2^n for n from -1022 to 1023. */
    static double powerOfTwo(int n) {
        return longBitsToDouble((long) (n + EXPONENT_BIAS) << FRACTION_WIDTH);
    }

    /** Negates x if the top bit of {@code bits} is set. */
    static double flipSign(double x, long bits) {
        return longBitsToDouble(doubleToRawLongBits(x) ^ (bits & SIGN));
    }

    /** Whether x is positive, finite and not subnormal. */
    static boolean isPositiveNormal(double x) {
        return x >= Double.MIN_NORMAL & x < Double.POSITIVE_INFINITY;
    }

    /** For a positive normal x = m 2^k with m in [sqrt 1/2, sqrt 2), returns m. Any other x gives some such m. */
    static double centredSignificand(double x) {
        return longBitsToDouble((centredBits(x) & FRACTION) + doubleToRawLongBits(Constants.SQRT_HALF));
    }

    /** Returns the k that goes with {@link #centredSignificand}. It is finite for every x. */
    static double centredExponent(double x) {
        long biased = centredBits(x) >>> FRACTION_WIDTH;
        return longBitsToDouble(biased | doubleToRawLongBits(SHIFT)) - (SHIFT + EXPONENT_BIAS);
    }

    /** The offset carries into the exponent field exactly when the significand is at least sqrt 2. */
    private static long centredBits(double x) {
        return doubleToRawLongBits(x) + (doubleToRawLongBits(1.0) - doubleToRawLongBits(Constants.SQRT_HALF));
    }

    private Bits() {}
}
