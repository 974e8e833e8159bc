package dev.sunda.internal.stream;

import dev.sunda.internal.launch.Launcher;
import dev.sunda.internal.launch.Mode;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.launch.Wrapper;
import dev.sunda.internal.reduce.Flags;
import java.util.Arrays;
import java.util.function.IntConsumer;

/**
 * One launch of a chain over some elements, and the terms that it leaves.
 *
 * <p>A map that the JVM runs may give the same object each time, such as a thread's buffer, and count on the next stage
 * to be done with it by then. So where terms are objects, the launch leaves to {@link #feed} every item that the device
 * does not finish, and that runs it through the JDK's sinks, in its turn.
 */
final class Batch {
    /** Of an item. The first is what a {@link Step} gives for an element that is dropped. */
    private static final byte DROPPED = 0, KEPT = 1, LEFT = 2;

    /** What a term takes of the heap. */
    static final int TERM_BYTES = Long.BYTES + 1;

    private final Chain chain;
    private final Source source;
    private final Body body;

    /** A {@code long[]} or an {@code Object[]}, whose element {@link #firstTerm} is that of the first item. */
    private Object terms;
    private int firstTerm;

    /** Null if every item gives a term. */
    private Flags states;

    Batch(Chain chain, Source source) {
        this.chain = chain;
        this.source = source;
        Step steps = chain.between(source, chain.hasAction() ? chain.out().into(chain.action()) : storing());
        boolean hasStates = !chain.hasAction() && (chain.filters() > 0 || chain.makesObjects());
        body = new Body(hasStates ? noting(steps) : steps, chain.subject());
    }

    /** A body of the right class, which must not run. */
    static IntConsumer sample(Chain chain) {
        return new Body(null, chain.subject());
    }

    private Step storing() {
        int first = source.from();
        if (chain.makesObjects()) {
            Object[] objects = new Object[source.size()];
            terms = objects;
            return (item, number, object) -> {
                objects[item - first] = object;
                return KEPT;
            };
        }
        if (chain.out() == Shape.OBJECT) {
            terms = source.array();
            firstTerm = first;
            return (item, number, object) -> KEPT;
        }
        long[] numbers = new long[source.size()];
        terms = numbers;
        return (item, number, object) -> {
            numbers[item - first] = number;
            return KEPT;
        };
    }

    private Step noting(Step steps) {
        states = new Flags(source.size());
        byte[] bytes = states.bytes;
        if (chain.makesObjects()) {
            Arrays.fill(bytes, LEFT);
        }
        int first = source.from();
        return (item, number, object) -> bytes[item - first] = (byte) steps.take(item, number, object);
    }

    IntConsumer body() {
        return body;
    }

    /** Returns false, with nothing run, if the device refuses. */
    boolean offer(Mode mode, Settings device) {
        return Launcher.offer(mode, chain.makesObjects() ? device.leavingItems() : device, source.from(), source.to(), body);
    }

    /**
     * Passes on the terms of some items, in order.
     *
     * @param from and {@code to} count from the first item
     * @param head the JDK's sink for the chain's first stage
     * @param next that for whatever follows its last
     */
    void feed(int from, int to, Object head, Object next) {
        Shape shape = chain.out();
        Object elements = terms;
        if (states == null) {
            for (int index = from; index < to; index++) {
                shape.feed(next, elements, index);
            }
        } else if (chain.makesObjects()) {
            Step byJdk = source.before(chain.shape().into(head));
            for (int index = from; index < to; index++) {
                if (states.bytes[index] == LEFT) {
                    byJdk.take(source.from() + index, 0, null);
                } else if (states.bytes[index] != DROPPED) {
                    shape.feed(next, elements, index);
                }
            }
        } else {
            for (int start = from & -Long.SIZE; start < to; start += Long.SIZE) {
                for (long kept = states.word(start, from, to); kept != 0; kept &= kept - 1) {
                    shape.feed(next, elements, firstTerm + start + Long.numberOfTrailingZeros(kept));
                }
            }
        }
    }

    private record Body(Step steps, Object subject) implements Wrapper {
        @Override
        public void accept(int item) {
            steps.take(item, 0, null);
        }
    }
}
