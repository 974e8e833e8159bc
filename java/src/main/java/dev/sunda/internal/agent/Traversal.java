package dev.sunda.internal.agent;

import dev.sunda.internal.stream.Sections;
import java.util.Comparator;
import java.util.Spliterator;
import java.util.function.Consumer;

/**
 * Lets the JDK run a stream with its own tasks, but has each task go through its elements in sections. Those are timed,
 * and go to {@link Sections} once there are any. The source is split exactly where the JDK would have split it.
 */
final class Traversal {
    /** A section that is only timed should take about this long. */
    private static final long TICK_NANOS = 4_000_000;

    /** A shorter one is not worth a lock, and its time is left out. */
    private static final long BRIEF_NANOS = 200_000;

    /** The first has at most one in so many of the elements, and at most so many. */
    private static final int FIRST_SHARE = 64, FIRST_LIMIT = 256;

    /** Cold code makes the rest seem long, so that counts as at most so many times the past. */
    private static final int FORESIGHT = 4;

    /** A section may be slow only because its thread lost its core, so the time expected of an item rises no faster. */
    private static final double RISE = 1.02;

    private final Evaluation stream;
    private final Dispatcher dispatcher;
    private volatile Sections sections;
    private volatile long limit;

    /** The time that {@link #sections} have not seen: that before they came, and that which is expected. */
    private volatile long unseenNanos;

    private long remaining, spentNanos, earlierNanos;

    /** Threads may race for it. */
    private long briefItems;

    private double itemNanos = Double.POSITIVE_INFINITY;
    private boolean isPaid;

    /** For a stream that is only timed, until the dispatcher wants more. */
    Traversal(Evaluation stream, Dispatcher dispatcher) {
        this.stream = stream;
        this.dispatcher = dispatcher;
        remaining = stream.source.estimateSize();
        limit = Math.max(1, Math.min(FIRST_LIMIT, remaining / FIRST_SHARE));
    }

    static void run(Evaluation stream, Sections sections) {
        Traversal traversal = new Traversal(stream, null);
        traversal.sections = sections;
        traversal.run();
    }

    void run() {
        stream.runOver(new Part(stream.source));
    }

    /** Once it has run: the time that the dispatcher has been told of. */
    long countedNanos() {
        return earlierNanos;
    }

    private void traverse(Spliterator<?> elements, Consumer<Object> sink) {
        while (elements.estimateSize() > (sections == null ? limit : sections.limit())) {
            Spliterator<?> prefix = elements.trySplit();
            if (prefix == null) {
                break;
            }
            traverse(prefix, sink);
        }
        long size = elements.estimateSize(), start = System.nanoTime();
        Sections taker = sections;
        if (taker != null && size > 0 && size <= Integer.MAX_VALUE) {
            taker.run(elements, (int) size, sink, unseenNanos);
        } else {
            elements.forEachRemaining(sink);
        }
        long nanos = Math.max(1, System.nanoTime() - start);
        if (taker == null) {
            limit = Math.max(1, (long) ((double) TICK_NANOS * size / nanos));
        }
        if (nanos < BRIEF_NANOS || size == 0) {
            briefItems += size;
            return;
        }
        if (note(size, nanos)) {
            sections = dispatcher.sectionsOf(stream);
        }
    }

    /** Returns true to one thread, once the program has paid for Sunda. */
    private synchronized boolean note(long size, long nanos) {
        remaining -= size;
        spentNanos += nanos;
        double each = (double) nanos / size;
        itemNanos = Math.min(each, itemNanos * RISE);
        long aheadNanos = (long) Math.max(0, Math.min(itemNanos * (remaining - briefItems), FORESIGHT * spentNanos));
        boolean wasPaid = isPaid;
        if (sections == null) {
            earlierNanos = spentNanos;
            isPaid = dispatcher.spend(nanos, aheadNanos);
        }
        unseenNanos = earlierNanos + aheadNanos;
        return isPaid && !wasPaid;
    }

    /** Its consumers are the JDK's sinks, which take numbers too. */
    private final class Part implements Spliterator<Object> {
        private final Spliterator<?> elements;

        Part(Spliterator<?> elements) {
            this.elements = elements;
        }

        @Override
        public void forEachRemaining(Consumer<? super Object> sink) {
            traverse(elements, sink);
        }

        @Override
        public boolean tryAdvance(Consumer<? super Object> sink) {
            return elements.tryAdvance(sink);
        }

        @Override
        public Part trySplit() {
            Spliterator<?> prefix = elements.trySplit();
            return prefix == null ? null : new Part(prefix);
        }

        @Override
        public long estimateSize() {
            return elements.estimateSize();
        }

        @Override
        public int characteristics() {
            return elements.characteristics();
        }

        @Override
        @SuppressWarnings("unchecked")
        public Comparator<Object> getComparator() {
            return (Comparator<Object>) elements.getComparator();
        }
    }
}
