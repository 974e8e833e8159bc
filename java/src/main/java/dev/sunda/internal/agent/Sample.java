package dev.sunda.internal.agent;

import java.util.function.Consumer;
import java.util.function.DoubleConsumer;
import java.util.function.IntBinaryOperator;
import java.util.function.IntConsumer;
import java.util.function.IntUnaryOperator;
import java.util.function.LongBinaryOperator;
import java.util.function.LongConsumer;

/** Every kind of function that a {@link Probe}'s streams take. None is called. One class loads faster than lambdas. */
@SuppressWarnings("overloads")
final class Sample
        implements IntUnaryOperator, IntBinaryOperator, LongBinaryOperator, IntConsumer, LongConsumer, DoubleConsumer,
                Consumer<Object> {
    static final Sample FUNCTION = new Sample();

    /** Bounds that nothing else in a sample equals. */
    static final int FROM = 3, TO = 8;

    @Override public int applyAsInt(int value) { return 0; }
    @Override public int applyAsInt(int left, int right) { return 0; }
    @Override public long applyAsLong(long left, long right) { return 0; }
    @Override public void accept(int value) {}
    @Override public void accept(long value) {}
    @Override public void accept(double value) {}
    @Override public void accept(Object value) {}

    private Sample() {}
}
