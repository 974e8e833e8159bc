package dev.sunda.internal.stream;

import dev.sunda.internal.launch.Feeding;
import dev.sunda.internal.launch.Launcher;
import dev.sunda.internal.launch.Mode;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.reduce.Flags;
import java.util.function.IntConsumer;

/**
 * One launch of a chain over some elements, and the terms that it leaves.
 *
 * <p>A stage that the JVM runs may count on the next to see its element at once: it may fill a thread's buffer, or take
 * a permit that the next gives back. Compiled code can do neither. So the JVM runs an item only in its turn, when all
 * lower terms have been passed on. That also gives the exception of the lowest item, whichever stage throws it.
 */
final class Batch {
    /** The bits of an item's flag. One that is not done has been left to the JDK's sinks. */
    private static final int KEPT = 0, DONE = 1;

    /** What a term takes of the heap. */
    static final int TERM_BYTES = Long.BYTES + 1;

    private final Chain chain;
    private final Source source;
    private final Body body;

    /** A {@code long[]} or an {@code Object[]}, whose element {@link #firstTerm} is that of the first item. */
    private Object terms;
    private int firstTerm;

    private Flags flags;

    /** The JDK's sinks for the chain's first stage and for what follows its last, if one task has all the items. */
    private Object head, next;
    private int fed;

    Batch(Chain chain, Source source) {
        this.chain = chain;
        this.source = source;
        Step steps = chain.between(source, chain.hasAction() ? chain.out().into(chain.action()) : storing());
        body = new Body(chain.hasAction() ? steps : noting(steps), chain.subject(), this);
    }

    /** A body of the right class, which must not run. */
    static IntConsumer sample(Chain chain) {
        return new Body(null, chain.subject(), null);
    }

    private Step storing() {
        int first = source.from();
        if (chain.makesObjects()) {
            Object[] objects = new Object[source.size()];
            terms = objects;
            return (item, number, object) -> {
                objects[item - first] = object;
                return 1 << KEPT;
            };
        }
        if (chain.out() == Shape.OBJECT) {
            terms = source.array();
            firstTerm = first;
            return (item, number, object) -> 1 << KEPT;
        }
        long[] numbers = new long[source.size()];
        terms = numbers;
        return (item, number, object) -> {
            numbers[item - first] = number;
            return 1 << KEPT;
        };
    }

    private Step noting(Step steps) {
        flags = new Flags(source.size());
        byte[] bytes = flags.bytes;
        int first = source.from();
        return (item, number, object) -> bytes[item - first] = (byte) (steps.take(item, number, object) | 1 << DONE);
    }

    IntConsumer body() {
        return body;
    }

    /** Returns false, with nothing run, if the device refuses. */
    boolean offer(Mode mode, Settings device) {
        Settings wanted = chain.hasAction() ? device : device.leavingItems();
        return Launcher.offer(mode, wanted, source.from(), source.to(), body);
    }

    /** For a launch on one core, during which terms can then be passed on. See {@link #feed}. */
    void connect(Object headSink, Object nextSink) {
        head = headSink;
        next = nextSink;
    }

    /** If it is connected, feeds the items below this one that have not been fed. */
    void catchUp(int item) {
        int from = fed;
        if (head != null && !chain.hasAction() && from < item - source.from()) {
            fed = item - source.from();
            feed(from, fed, head, next);
        }
    }

    /**
     * Passes on the terms of some items, in order, and runs those that were left.
     *
     * @param from and {@code to} count from the first item
     * @param headSink the JDK's sink for the chain's first stage
     * @param nextSink that for whatever follows its last
     */
    void feed(int from, int to, Object headSink, Object nextSink) {
        Shape shape = chain.out();
        Object elements = terms;
        for (int start = from & -Long.SIZE; start < to; start += Long.SIZE) {
            long wanted = Flags.within(start, from, to), left = ~flags.word(start, DONE) & wanted;
            for (long due = flags.word(start, KEPT) & wanted | left; due != 0; due &= due - 1) {
                int index = start + Long.numberOfTrailingZeros(due);
                if ((left & Long.lowestOneBit(due)) == 0) {
                    shape.feed(nextSink, elements, firstTerm + index);
                } else {
                    source.before(chain.shape().into(headSink)).take(source.from() + index, 0, null);
                }
            }
        }
    }

    private record Body(Step steps, Object subject, Batch batch) implements Feeding {
        @Override
        public void accept(int item) {
            steps.take(item, 0, null);
        }

        @Override
        public void catchUp(int end) {
            batch.catchUp(end);
        }
    }
}
