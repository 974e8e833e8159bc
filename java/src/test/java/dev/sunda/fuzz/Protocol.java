package dev.sunda.fuzz;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/** A use of atomics or volatiles that the items share with a {@link Neighbour}, and what the memory model promises. */
public abstract class Protocol {
    public static final int KINDS = 4;

    /** Not 0 for each item that has taken part. */
    final int[] stamps;

    private Protocol(int items) {
        stamps = new int[items];
    }

    static Protocol of(int kind, int items) {
        return switch (kind) {
            case 0 -> new Ids(items);
            case 1 -> new Progress(items);
            case 2 -> new SpinLock(items);
            default -> new DirtyFlag(items);
        };
    }

    /** An item's part. */
    public abstract void take(int item);

    /** The neighbour's part, which it repeats while the launch runs. */
    abstract void meddle();

    /** Call it once all have stopped. */
    abstract void check(int meddlings);

    final int stamped() {
        return (int) Arrays.stream(stamps).filter(stamp -> stamp != 0).count();
    }

    private static final class Ids extends Protocol {
        private final AtomicInteger last = new AtomicInteger();
        private final IntStream.Builder neighbours = IntStream.builder();

        Ids(int items) {
            super(items);
        }

        @Override
        public void take(int item) {
            stamps[item] = last.incrementAndGet();
        }

        @Override
        void meddle() {
            neighbours.add(last.incrementAndGet());
        }

        @Override
        void check(int meddlings) {
            IntStream ids = IntStream.concat(Arrays.stream(stamps).filter(id -> id != 0), neighbours.build());
            assertEquals(stamped() + meddlings, ids.distinct().count(), "distinct ids");
            assertEquals(stamped() + meddlings, last.get(), "the last id");
        }
    }

    /** Whoever sees an item's stamp must see its count, so the counter cannot stand still until the launch ends. */
    private static final class Progress extends Protocol {
        private final AtomicLong begun = new AtomicLong();

        Progress(int items) {
            super(items);
        }

        @Override
        public void take(int item) {
            begun.incrementAndGet();
            stamps[item] = 1;
        }

        @Override
        void meddle() {
            int seen = stamped();
            VarHandle.fullFence();
            assertTrue(begun.get() >= seen, "the counter is behind the items' stores");
        }

        @Override
        void check(int meddlings) {
            assertEquals(stamped(), begun.get(), "the counter");
        }
    }

    private static final class SpinLock extends Protocol {
        private final AtomicBoolean isHeld = new AtomicBoolean();
        private int guarded;

        SpinLock(int items) {
            super(items);
        }

        @Override
        public void take(int item) {
            meddle();
            stamps[item] = 1;
        }

        @Override
        void meddle() {
            while (!isHeld.compareAndSet(false, true)) Thread.onSpinWait();
            guarded++;
            isHeld.set(false);
        }

        @Override
        void check(int meddlings) {
            assertEquals(stamped() + meddlings, guarded, "increments under the lock");
        }
    }

    private static final class DirtyFlag extends Protocol {
        private volatile boolean isDirty = true;
        private int saved;

        DirtyFlag(int items) {
            super(items);
        }

        @Override
        public void take(int item) {
            stamps[item] = 1;
            isDirty = true;
        }

        @Override
        void meddle() {
            if (!isDirty) return;
            isDirty = false;
            VarHandle.fullFence();
            saved = stamped();
        }

        @Override
        void check(int meddlings) {
            assertTrue(isDirty || saved == stamped(), "the flag is clear, but there are stores that were not saved");
        }
    }
}
