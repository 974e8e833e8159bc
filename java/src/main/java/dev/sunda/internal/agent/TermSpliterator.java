package dev.sunda.internal.agent;

import dev.sunda.internal.stream.TermSections;
import java.util.Spliterator;
import java.util.function.Consumer;

/**
 * A mapped range's terms, which split wherever the stream's own range does. So a reduction of them has the tasks, and
 * the result, that the JDK would have given the stream. Its consumers must be the JDK's sinks for the terms' type.
 */
final class TermSpliterator implements Spliterator<Object> {
    private final TermSections terms;

    /** It is only split, and never traversed. */
    private final Spliterator<?> range;

    /** The items that remain. */
    private int from;
    private final int to;

    TermSpliterator(TermSections terms, Spliterator<?> range, int from) {
        this.terms = terms;
        this.range = range;
        this.from = from;
        to = from + (int) range.estimateSize();
    }

    @Override
    public TermSpliterator trySplit() {
        boolean isBegun = range.estimateSize() != estimateSize();
        Spliterator<?> prefix = isBegun ? null : range.trySplit();
        if (prefix == null) {
            return null;
        }
        TermSpliterator left = new TermSpliterator(terms, prefix, from);
        from = left.to;
        return left;
    }

    @Override
    public void forEachRemaining(Consumer<? super Object> sink) {
        advanceTo(to, sink);
    }

    @Override
    public boolean tryAdvance(Consumer<? super Object> sink) {
        boolean hasItem = from < to;
        if (hasItem) {
            advanceTo(from + 1, sink);
        }
        return hasItem;
    }

    private void advanceTo(int end, Object sink) {
        int start = from;
        from = end;
        terms.read(start, end, sink);
    }

    @Override
    public long estimateSize() {
        return to - from;
    }

    @Override
    public int characteristics() {
        return ORDERED | SIZED | SUBSIZED;
    }
}
