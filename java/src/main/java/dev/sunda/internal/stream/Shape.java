package dev.sunda.internal.stream;

import static java.lang.Double.longBitsToDouble;

import java.util.function.Consumer;
import java.util.function.DoubleConsumer;
import java.util.function.IntConsumer;
import java.util.function.LongConsumer;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** The type of a stream's elements. */
public enum Shape {
    INT, LONG, DOUBLE, OBJECT;

    public static Shape of(Object stream) {
        return stream instanceof IntStream ? INT
                : stream instanceof LongStream ? LONG : stream instanceof DoubleStream ? DOUBLE : OBJECT;
    }

    /** The last step, which gives each element to a consumer of this shape. */
    @SuppressWarnings("unchecked")
    Step into(Object consumer) {
        return switch (this) {
            case INT -> (item, number, object) -> {
                ((IntConsumer) consumer).accept((int) number);
                return 0;
            };
            case LONG -> (item, number, object) -> {
                ((LongConsumer) consumer).accept(number);
                return 0;
            };
            case DOUBLE -> (item, number, object) -> {
                ((DoubleConsumer) consumer).accept(longBitsToDouble(number));
                return 0;
            };
            case OBJECT -> (item, number, object) -> {
                ((Consumer<Object>) consumer).accept(object);
                return 0;
            };
        };
    }

    /** Gives a consumer of this shape one of some elements, which are a {@code long[]} unless they are objects. */
    @SuppressWarnings("unchecked")
    void feed(Object consumer, Object elements, int index) {
        if (this == INT) {
            ((IntConsumer) consumer).accept((int) ((long[]) elements)[index]);
        } else if (this == LONG) {
            ((LongConsumer) consumer).accept(((long[]) elements)[index]);
        } else if (this == DOUBLE) {
            ((DoubleConsumer) consumer).accept(longBitsToDouble(((long[]) elements)[index]));
        } else {
            ((Consumer<Object>) consumer).accept(((Object[]) elements)[index]);
        }
    }
}
