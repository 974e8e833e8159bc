package dev.sunda.internal.agent;

import dev.sunda.internal.stream.TermSections;
import java.util.function.DoubleConsumer;
import java.util.function.IntConsumer;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.function.LongConsumer;

/** The elements of a stream of numbers, and their way into the bits of a {@code long} and out again. */
enum NumberType {
    INT, LONG, DOUBLE;

    /** @param map from an item to a number of this type, as {@link Stages#joined} gives it */
    IntToLongFunction bitsOf(Object map) {
        return switch (this) {
            case INT -> item -> ((IntUnaryOperator) map).applyAsInt(item);
            case LONG -> (IntToLongFunction) map;
            case DOUBLE -> item -> Double.doubleToRawLongBits(((IntToDoubleFunction) map).applyAsDouble(item));
        };
    }

    /** @param sink a consumer of numbers of this type */
    TermSections.Reader readerFor(Object sink) {
        return switch (this) {
            case INT -> (bits, from, to) -> {
                IntConsumer ints = (IntConsumer) sink;
                for (int index = from; index < to; index++) ints.accept((int) bits[index]);
            };
            case LONG -> (bits, from, to) -> {
                LongConsumer longs = (LongConsumer) sink;
                for (int index = from; index < to; index++) longs.accept(bits[index]);
            };
            case DOUBLE -> (bits, from, to) -> {
                DoubleConsumer doubles = (DoubleConsumer) sink;
                for (int index = from; index < to; index++) doubles.accept(Double.longBitsToDouble(bits[index]));
            };
        };
    }
}
