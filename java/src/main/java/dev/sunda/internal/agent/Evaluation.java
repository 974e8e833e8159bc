package dev.sunda.internal.agent;

import java.util.Spliterator;
import java.util.function.Function;

/** A parallel stream at its terminal operation, or before a stage that needs all elements. */
final class Evaluation {
    private static final int IN_ORDER = Spliterator.ORDERED | Spliterator.SIZED | Spliterator.SUBSIZED;

    /** Null if the elements are gathered, as for {@code toArray} or {@code sorted}. */
    final Object operation;
    final Object lastStage;
    final Spliterator<?> source;
    final boolean mayStopEarly;

    /** What the JDK's own evaluation gives, or whatever stands for that. */
    Object result;

    private final Function<Spliterator<?>, Object> byJdk;

    Evaluation(Object[] parts, Function<Spliterator<?>, Object> byJdk) {
        operation = parts[0];
        lastStage = parts[1];
        source = (Spliterator<?>) parts[2];
        mayStopEarly = (Boolean) parts[3];
        this.byJdk = byJdk;
    }

    /** Leaves it to the JDK. */
    void run() {
        runOver(source);
    }

    /** The same, with something that stands for its source. */
    void runOver(Spliterator<?> elements) {
        result = byJdk.apply(elements);
    }

    /**
     * Whether a task's elements can be split further, and traversed in turn, with no effect on the result.
     * It binds a list's source, as the JDK would now.
     */
    boolean hasSections() {
        return !mayStopEarly
                && source.getClass().getClassLoader() == null
                && source.hasCharacteristics(IN_ORDER)
                && source.estimateSize() > 0;
    }
}
