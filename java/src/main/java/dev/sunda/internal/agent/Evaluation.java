package dev.sunda.internal.agent;

import java.util.Spliterator;
import java.util.function.BiFunction;
import java.util.stream.StreamSupport;

/** A parallel stream at its terminal operation. To {@link #run} it is to let the JDK do so. */
final class Evaluation implements Runnable {
    final Object operation;
    final Object lastStage;
    final Spliterator<?> source;

    /** What the JDK's own evaluation gives, or whatever stands for that. */
    Object result;

    /** Evaluates the operation, given a last stage and a source. */
    private final BiFunction<Object, Spliterator<?>, Object> byJdk;

    Evaluation(Object[] parts, BiFunction<Object, Spliterator<?>, Object> byJdk) {
        operation = parts[0];
        lastStage = parts[1];
        source = (Spliterator<?>) parts[2];
        this.byJdk = byJdk;
    }

    @Override
    public void run() {
        result = byJdk.apply(lastStage, source);
    }

    /** Lets the JDK apply the operation to these elements, in place of the last stage's. */
    void runOver(Spliterator<?> elements) {
        result = byJdk.apply(StreamSupport.stream(elements, true), elements);
    }

    /** The number of items, or 0 if no launch can take it. It binds a list's source, as the JDK would now. */
    int count() {
        long count = source.getExactSizeIfKnown();
        return count > 0 && count <= Integer.MAX_VALUE ? (int) count : 0;
    }

    /** Leaves the source used up, as the JDK does. An {@code ArrayList}'s then throws if the list has changed. */
    void finishSource() {
        while (source.trySplit() != null) {
            // Each split drops half of what is left.
        }
        source.forEachRemaining(last -> {});
    }
}
