package dev.sunda.bench;

import dev.sunda.Sunda;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/**
 * Prints the longest stall of an allocating thread during a long launch, of many items and of one. On JDK 17 a pinned
 * array stops the collector, so a launch that never let go of its arrays would stall that thread from start to end.
 */
public final class CollectorPauses {
    private static final int ITEMS = 1 << 22;
    private static final double LAUNCH_SECONDS = 4, CALIBRATION_SECONDS = 0.3;
    private static final float[] SEEDS = RandomArrays.floats(ITEMS, 0.1f, 0.9f, 1);
    private static final float[] RESULTS = new float[ITEMS];

    /** Storing here keeps the JIT from removing the allocation. */
    private static volatile byte[] garbage;

    private interface ForEach {
        void run(int count, IntConsumer body);
    }

    public static void main(String[] args) {
        System.out.printf("%nAn allocating thread beside a long launch; %s, %s%n", Machine.describe(),
                ManagementFactory.getGarbageCollectorMXBeans().get(0).getName());
        System.out.printf("%-26s %10s %12s %18s%n", "", "launch, s", "collections", "longest stall, ms");
        ForEach stream = (count, body) -> IntStream.range(0, count).parallel().forEach(body);
        measure("parallel stream", stream, ITEMS);
        measure("Sunda", Sunda::forEach, ITEMS);
        measure("parallel stream, one item", stream, 1);
        measure("Sunda, one item", Sunda::forEach, 1);
    }

    private static void measure(String label, ForEach forEach, int items) {
        int steps = stepsForLongLaunch(forEach, items);
        AtomicBoolean finished = new AtomicBoolean();
        long collectionsBefore = collections();
        CompletableFuture<Long> longestStall =
                CompletableFuture.supplyAsync(() -> allocateUntil(finished), task -> new Thread(task).start());
        double seconds;
        try {
            seconds = secondsToLaunch(forEach, items, steps);
        } finally {
            finished.set(true);
        }
        System.out.printf("%-26s %10.1f %12d %18.1f%n",
                label, seconds, collections() - collectionsBefore, longestStall.join() / 1e6);
    }

    private static int stepsForLongLaunch(ForEach forEach, int items) {
        // This launch compiles, so its time says nothing.
        secondsToLaunch(forEach, items, 1);
        for (int steps = 16; ; steps *= 2) {
            double seconds = secondsToLaunch(forEach, items, steps);
            if (seconds >= CALIBRATION_SECONDS) {
                return (int) (steps * LAUNCH_SECONDS / seconds);
            }
        }
    }

    private static double secondsToLaunch(ForEach forEach, int items, int steps) {
        long start = System.nanoTime();
        forEach.run(items, i -> {
            float x = SEEDS[i];
            for (int step = 0; step < steps; step++) {
                x = 3.9f * x * (1 - x);
            }
            RESULTS[i] = x;
        });
        return (System.nanoTime() - start) / 1e9;
    }

    /** Returns the longest time between two allocations, in nanoseconds. */
    private static long allocateUntil(AtomicBoolean finished) {
        long longest = 0;
        long previous = System.nanoTime();
        while (!finished.get()) {
            garbage = new byte[1024];
            long now = System.nanoTime();
            longest = Math.max(longest, now - previous);
            previous = now;
        }
        return longest;
    }

    private static long collections() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream()
                .mapToLong(GarbageCollectorMXBean::getCollectionCount)
                .sum();
    }

    private CollectorPauses() {}
}
