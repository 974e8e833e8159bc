package dev.sunda.internal;

import static java.lang.Double.doubleToRawLongBits;
import static java.lang.Double.longBitsToDouble;

import java.util.concurrent.atomic.DoubleAccumulator;
import java.util.concurrent.atomic.DoubleAdder;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.function.DoubleBinaryOperator;
import java.util.function.LongBinaryOperator;

/**
 * What kernels run in place of the updates of the JDK's adders and accumulators. Their total is a base and some cells
 * for contended threads, and these update the base alone. The compiler finds them by name and descriptor.
 *
 * <p>The JVM never runs this code. An item that leaves within it has changed nothing, and makes the JDK's call again.
 */
final class DeviceAtomics {
    static void add(DoubleAdder adder, double term) {
        long old;
        do {
            old = base(adder);
        } while (!replaceBase(adder, old, doubleToRawLongBits(longBitsToDouble(old) + term)));
    }

    static void accumulate(LongAccumulator accumulator, long term, LongBinaryOperator function) {
        long old, result;
        do {
            old = base(accumulator);
            result = function.applyAsLong(old, term);
        } while (result != old && !replaceBase(accumulator, old, result));
    }

    static void accumulate(DoubleAccumulator accumulator, double term, DoubleBinaryOperator function) {
        long old, result;
        do {
            old = base(accumulator);
            result = doubleToRawLongBits(function.applyAsDouble(longBitsToDouble(old), term));
        } while (result != old && !replaceBase(accumulator, old, result));
    }

    /** An intrinsic: a volatile read. */
    private static long base(Number total) {
        throw new AssertionError();
    }

    /** An intrinsic: a compare-and-set. */
    private static boolean replaceBase(Number total, long expected, long bits) {
        throw new AssertionError();
    }

    private DeviceAtomics() {}
}
