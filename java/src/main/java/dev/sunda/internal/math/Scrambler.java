package dev.sunda.internal.math;

import static java.lang.Double.doubleToRawLongBits;
import static java.lang.Double.longBitsToDouble;

/** Turns a counter into random-looking numbers. Not for cryptography. */
final class Scrambler {
    /** Every step of the mix is invertible, so over all states each multiple of 2^-52 in [0, 1) is equally likely. */
    static double uniform(long state) {
        long mixed = (state ^ state >>> 32) * Constants.SQRT_3_BITS;
        mixed = (mixed ^ mixed >>> 29) * Constants.SQRT_7_BITS;
        mixed ^= mixed >>> 32;
        return longBitsToDouble(mixed >>> (Long.SIZE - Bits.FRACTION_WIDTH) | doubleToRawLongBits(1.0)) - 1;
    }

    private Scrambler() {}
}
