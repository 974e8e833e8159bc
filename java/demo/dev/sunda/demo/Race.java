package dev.sunda.demo;

import dev.sunda.Sunda;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** Runs one job as a parallel stream and through Sunda, turn by turn, and prints the best time of each. */
final class Race {
    private static final int FEWEST_ROUNDS = 4;
    private static final long SHORTEST_RACE_NANOS = 2_000_000_000L;

    /** The two bodies do the same work, each into its own output. */
    static void run(String title, int items, IntConsumer streamBody, IntConsumer sundaBody) {
        System.out.println();
        System.out.println(title);
        Runnable stream = () -> IntStream.range(0, items).parallel().forEach(streamBody);
        Runnable sunda = () -> Sunda.forEach(items, sundaBody);
        double streamMillis = Double.POSITIVE_INFINITY;
        double sundaMillis = Double.POSITIVE_INFINITY;
        long start = System.nanoTime();
        for (int round = 0; round < FEWEST_ROUNDS || System.nanoTime() - start < SHORTEST_RACE_NANOS; round++) {
            streamMillis = Math.min(streamMillis, millis(stream));
            sundaMillis = Math.min(sundaMillis, millis(sunda));
        }
        System.out.printf("  parallel stream %8.1f ms%n", streamMillis);
        System.out.printf("  Sunda           %8.1f ms   %.1f times the speed, after compiling for %d ms%n",
                sundaMillis, streamMillis / sundaMillis, Sunda.statistics().compileTime().toMillis());
    }

    private static double millis(Runnable work) {
        long start = System.nanoTime();
        work.run();
        return (System.nanoTime() - start) / 1e6;
    }

    private Race() {}
}
