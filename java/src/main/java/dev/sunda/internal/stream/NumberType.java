package dev.sunda.internal.stream;

import static java.lang.Double.longBitsToDouble;

import java.util.function.DoubleConsumer;
import java.util.function.IntConsumer;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.function.LongConsumer;

/** The elements of a stream of numbers, and their way into the bits of a {@code long} and out again. */
public enum NumberType {
    INT, LONG, DOUBLE;

    /** @param map from an item to a number of this type: an {@code IntUnaryOperator} or one of its kin */
    IntToLongFunction bitsOf(Object map) {
        return switch (this) {
            case INT -> item -> ((IntUnaryOperator) map).applyAsInt(item);
            case LONG -> (IntToLongFunction) map;
            case DOUBLE -> item -> Double.doubleToRawLongBits(((IntToDoubleFunction) map).applyAsDouble(item));
        };
    }

    /** Gives elements {@code from} to {@code to - 1} to a consumer of numbers of this type. */
    void feed(Object sink, long[] bits, int from, int to) {
        if (this == INT) {
            for (int index = from; index < to; index++) ((IntConsumer) sink).accept((int) bits[index]);
        } else if (this == LONG) {
            for (int index = from; index < to; index++) ((LongConsumer) sink).accept(bits[index]);
        } else {
            for (int index = from; index < to; index++) ((DoubleConsumer) sink).accept(longBitsToDouble(bits[index]));
        }
    }
}
