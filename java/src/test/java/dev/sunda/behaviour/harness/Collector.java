package dev.sunda.behaviour.harness;

import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * A thread that forces young and full collections, and unloads classes, while launches run.
 *
 * <p>With {@code -Dsunda.test.collect=true} it does so beside any {@link Device}'s launches, for a part of the time.
 */
public final class Collector {
    private static final boolean IS_EVERYWHERE = Boolean.getBoolean("sunda.test.collect");
    /** With the most rounds, an item outlasts a slice though it lingers only once. */
    private static final int FEWEST_ROUNDS = 1 << 15, MOST_ROUNDS = 1 << 23;
    private static final int MOST_LAUNCHES = 200, MOST_IN_A_LAUNCH = 2;

    private record Order(int item, int rounds, long delayNanos) {}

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
        int before = DURING_LAUNCHES.get(), rounds = FEWEST_ROUNDS;
        for (int step = 0; step < MOST_LAUNCHES && DURING_LAUNCHES.get() < before + collections; step++) {
            wanted = new Order(random.nextInt(items), rounds, 1_000_000 + random.nextInt(5_000_000));
            rounds = Math.min(4 * rounds, MOST_ROUNDS);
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
                if (collectWhile(random.nextInt(4) == 0, () -> running == order)) DURING_LAUNCHES.incrementAndGet();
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
        collectWhile(isFull, () -> true);
    }

    /** Returns whether the collection began while it was still wanted. */
    private static boolean collectWhile(boolean isFull, BooleanSupplier isWanted) {
        if (isFull) {
            garbage = MemoryLoader.freshCopy(Hash.class).arrayType();
            garbage = null;
            if (!isWanted.getAsBoolean()) return false;
            System.gc();
            return true;
        }
        // The bytes cover what has moved away, so that a stale pointer finds neither its object nor a valid reference.
        for (long before = collections(); collections() == before; ) {
            if (!isWanted.getAsBoolean()) return false;
            byte[] bytes = new byte[8 << 10];
            Arrays.fill(bytes, (byte) 0xBA);
            garbage = bytes;
        }
        return true;
    }

    /** So far, of all kinds. */
    public static long collections() {
        long count = 0;
        for (var collector : ManagementFactory.getGarbageCollectorMXBeans()) count += collector.getCollectionCount();
        return count;
    }

    private Collector() {}
}
