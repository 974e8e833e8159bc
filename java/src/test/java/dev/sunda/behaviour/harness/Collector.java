package dev.sunda.behaviour.harness;

import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * A thread that forces young and full collections, and unloads classes, while launches run.
 *
 * <p>With {@code -Dsunda.test.collect=true} it does so beside any {@link Device}'s launches, for a part of the time.
 */
public final class Collector {
    private static final boolean IS_EVERYWHERE = Boolean.getBoolean("sunda.test.collect");
    /** The last is long enough to outlast a slice, though an item lingers only once. */
    private static final int[] ROUNDS = {1 << 13, 1 << 15, 1 << 17, 1 << 19, 1 << 21, 1 << 23, 1 << 23, 1 << 23};
    private static final int MOST_IN_A_LAUNCH = 2;

    private record Order(int item, int rounds, long delayNanos) {}

    private static final class Doomed {}

    private static final AtomicInteger DURING_LAUNCHES = new AtomicInteger();

    /** Most JVMs of the tests never need it. */
    private static final class Worker {
        static final Thread THREAD = new Thread(Collector::work, "collector");

        static {
            THREAD.setDaemon(true);
            THREAD.start();
        }
    }

    /** What the next launches must do, and what the ones that now run are doing. */
    private static volatile Order wanted, running;
    private static volatile long restUntil = System.nanoTime();
    private static volatile Object garbage;

    static {
        // No item is then handed back to initialise it.
        Linger.at(0);
    }

    /**
     * Repeats a check while a random item {@link Linger}s ever longer in its launches, until so many collections have
     * come in the middle of them. Returns how many have, which is fewer if the items never linger.
     */
    public static int interrupt(int collections, int items, Random random, Runnable check) {
        int before = DURING_LAUNCHES.get();
        for (int step = 0; step < ROUNDS.length && DURING_LAUNCHES.get() < before + collections; step++) {
            wanted = new Order(random.nextInt(items), ROUNDS[step], 2_000_000 + random.nextInt(6_000_000));
            try {
                check.run();
            } finally {
                wanted = null;
            }
        }
        return DURING_LAUNCHES.get() - before;
    }

    static void beside(Runnable launches) {
        Order order = wanted;
        if (order != null) Linger.during(order.item, order.rounds, () -> run(order, launches));
        else if (IS_EVERYWHERE && System.nanoTime() > restUntil) run(new Order(0, 0, 0), launches);
        else launches.run();
    }

    private static void run(Order order, Runnable launches) {
        running = new Order(order.item, order.rounds, order.delayNanos);
        LockSupport.unpark(Worker.THREAD);
        try {
            launches.run();
        } finally {
            running = null;
            LockSupport.unpark(Worker.THREAD);
        }
    }

    private static void work() {
        Random random = new Random(1);
        for (Order done = null; ; ) {
            Order order = running;
            if (order == null || order == done) {
                LockSupport.park();
                continue;
            }
            for (int count = 0; count < MOST_IN_A_LAUNCH && stillRunsAfterItsDelay(order); count++) {
                long began = System.nanoTime();
                DURING_LAUNCHES.incrementAndGet();
                collect(random.nextInt(4) == 0);
                restUntil = 2 * System.nanoTime() - began;
            }
            done = order;
        }
    }

    private static boolean stillRunsAfterItsDelay(Order order) {
        long end = System.nanoTime() + order.delayNanos;
        while (running == order && System.nanoTime() < end) LockSupport.parkNanos(end - System.nanoTime());
        return running == order;
    }

    /** Causes one collection. A full one has a class to unload. */
    public static void collect(boolean isFull) {
        if (isFull) {
            garbage = MemoryLoader.freshCopy(Hash.class).arrayType();
            garbage = null;
            System.gc();
            return;
        }
        // The bytes cover what has moved away, so that a stale pointer finds neither its object nor a valid reference.
        for (var witness = new WeakReference<>(new Doomed()); !witness.refersTo(null); ) {
            byte[] bytes = new byte[8 << 10];
            Arrays.fill(bytes, (byte) 0xBA);
            garbage = bytes;
        }
    }

    private Collector() {}
}
