package dev.sunda.endurance;

import dev.sunda.OffloadException;
import dev.sunda.Sunda;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * Four threads launch while twenty allocate, with little of the heap live. Then it exits amid all that, with a hook
 * that allocates twice the heap.
 */
final class Storm {
    private static final int LAUNCHERS = 4, ALLOCATORS = 20, SHORT_ITEMS = 100, PINS_PER_ROUND = 20;
    private static final int ITEMS = Integer.getInteger("items"), COLLECTIONS = Integer.getInteger("collections");

    /** Some threads allocate five times as much at once, for which a collector may have other rules. */
    private static final int SMALL_BYTES = Integer.getInteger("allocationKb") << 10, LARGE_BYTES = 5 * SMALL_BYTES;

    private static final List<GarbageCollectorMXBean> COLLECTORS = ManagementFactory.getGarbageCollectorMXBeans();
    private static final AtomicLong OUT_OF_MEMORY = new AtomicLong();
    private static final AtomicLongArray ROUNDS = new AtomicLongArray(LAUNCHERS);

    private static volatile boolean isExiting;
    private static volatile Object latest;

    public static void main(String[] arguments) throws Exception {
        Facts.haltOnAnyFailure();
        Chores first = new Chores(ITEMS);
        do first.all(0); while (Facts.compiledLaunches() == 0 && !"jvm".equals(System.getProperty("sunda.device")));
        Runtime.getRuntime().addShutdownHook(new Thread(Storm::allocateAtExit));

        ThreadFactory threads = Boolean.getBoolean("virtual") ? Virtual.threads() : Thread::new;
        long began = System.nanoTime(), launches = Facts.compiledLaunches(), before = collections();
        long handedBack = Sunda.statistics().itemsHandedBack();
        for (int number = 0; number < LAUNCHERS; number++) {
            int launcher = number;
            threads.newThread(() -> launch(launcher)).start();
        }
        for (int number = 0; number < ALLOCATORS; number++) {
            int bytes = number % 5 == 0 ? LARGE_BYTES : SMALL_BYTES;
            threads.newThread(() -> {
                while (!isExiting) allocate(bytes);
            }).start();
        }
        while (collections() < before + COLLECTIONS || fewestRounds() == 0) Thread.sleep(20);

        isExiting = true;
        Facts.print("outOfMemory", OUT_OF_MEMORY);
        Facts.print("collections", collections() - before);
        Facts.print("launches", Facts.compiledLaunches() - launches);
        Facts.print("handedBack", Sunda.statistics().itemsHandedBack() - handedBack);
        Facts.print("millis", (System.nanoTime() - began) / 1_000_000);
        Facts.print("exitAt", System.currentTimeMillis());
        System.exit(0);
    }

    /** Some threads pin for long and overlap, and others pin briefly, back to back. */
    private static void launch(int launcher) {
        Chores chores = new Chores(launcher % 2 == 0 ? ITEMS : SHORT_ITEMS);
        for (int seed = launcher; ; seed += LAUNCHERS) {
            try {
                chores.all(seed);
                ROUNDS.incrementAndGet(launcher);
                for (int pin = 0; pin < PINS_PER_ROUND; pin++) chores.arrays(seed + pin);
            } catch (OutOfMemoryError error) {
                OUT_OF_MEMORY.incrementAndGet();
            } catch (OffloadException failure) {
                // A named GPU's own hook closes it.
                if (isExiting && failure.getMessage().contains("the JVM's shutdown")) return;
                throw failure;
            }
        }
    }

    private static void allocate(int bytes) {
        try {
            latest = new byte[bytes];
        } catch (OutOfMemoryError error) {
            OUT_OF_MEMORY.incrementAndGet();
        }
    }

    private static void allocateAtExit() {
        for (long left = 2 * Runtime.getRuntime().maxMemory(); left > 0; left -= SMALL_BYTES) {
            latest = new byte[SMALL_BYTES];
        }
        Facts.print("hook", "done");
    }

    private static long fewestRounds() {
        long fewest = Long.MAX_VALUE;
        for (int launcher = 0; launcher < LAUNCHERS; launcher++) fewest = Math.min(fewest, ROUNDS.get(launcher));
        return fewest;
    }

    private static long collections() {
        long most = 0;
        for (GarbageCollectorMXBean collector : COLLECTORS) most = Math.max(most, collector.getCollectionCount());
        return most;
    }
}
