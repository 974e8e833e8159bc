package dev.sunda.consumer;

import dev.sunda.Sunda;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntConsumer;

/**
 * A user's program whose items run until the collector has, so that it hangs if they keep the collector out. Each
 * launch has new arrays, which a collection moves. It exits while an endless item runs.
 */
public final class LongItems {
    private static final VarHandle LONGS = MethodHandles.arrayElementVarHandle(long[].class);
    private static final int COLLECTIONS = 3;

    /** Each item counts its rounds until it is stopped, and then leaves its result. */
    private final long[] rounds, results, stop = new long[1];

    private LongItems(int count) {
        rounds = new long[count];
        results = new long[count];
    }

    public static void main(String[] args) throws InterruptedException {
        System.out.println("one=" + new LongItems(1).oneItem());
        System.out.println("rows=" + new LongItems(37).rowsOfTheirOwn());
        System.out.println("counted=" + new LongItems(3).countedLoops());
        System.out.println("handedBack=" + Sunda.statistics().itemsHandedBack());
        LongItems endless = new LongItems(1);
        endless.start(i -> {
            while (true) endless.rounds[i]++;
        });
        endless.collect();
        System.exit(0);
    }

    private boolean oneItem() throws InterruptedException {
        return check(5, i -> {
            long sum = 0;
            while (stop[0] == 0) {
                rounds[i]++;
                sum += 5;
            }
            results[i] = sum;
        });
    }

    /** Lanes are in different arrays, and on different sides of a branch. */
    private boolean rowsOfTheirOwn() throws InterruptedException {
        int[][] rows = new int[rounds.length][];
        Arrays.setAll(rows, row -> {
            int[] elements = new int[100 + row];
            elements[row] = 7;
            return elements;
        });
        return check(7, i -> {
            int[] row = rows[i];
            while (i % 5 != 4 && stop[0] == 0) {
                rounds[i]++;
                for (int element : row) results[i] += element;
            }
        });
    }

    /** Its bounds are fixed for the launch, and make it far too long. */
    private boolean countedLoops() throws InterruptedException {
        int[] ones = new int[50_000];
        Arrays.fill(ones, 1);
        int most = rounds.length * 700_000_000;
        return check(ones.length, i -> {
            long sum = 0;
            for (int round = 0; round < most && stop[0] == 0; round++) {
                rounds[i]++;
                for (int k = 0; k < ones.length; k++) sum += ones[k];
            }
            results[i] = sum;
        });
    }

    private boolean check(long eachRound, IntConsumer body) throws InterruptedException {
        CompletableFuture<Void> launch = start(body);
        collect();
        LONGS.setVolatile(stop, 0, 1L);
        launch.join();
        return Arrays.equals(results, Arrays.stream(rounds).map(count -> count * eachRound).toArray());
    }

    private CompletableFuture<Void> start(IntConsumer body) {
        return CompletableFuture.runAsync(() -> Sunda.forEach(rounds.length, body), task -> new Thread(task).start());
    }

    /** Sees the first item at work before and after each collection. */
    private void collect() throws InterruptedException {
        for (int done = 0; done < COLLECTIONS; done++) {
            awaitAnotherRound();
            for (long before = collections(); collections() == before; Thread.sleep(1)) System.gc();
        }
        awaitAnotherRound();
    }

    private void awaitAnotherRound() throws InterruptedException {
        long seen = (long) LONGS.getVolatile(rounds, 0);
        while ((long) LONGS.getVolatile(rounds, 0) == seen) Thread.sleep(1);
    }

    private static long collections() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream()
                .mapToLong(GarbageCollectorMXBean::getCollectionCount)
                .sum();
    }
}
