package dev.sunda.auto;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.Oracle;
import dev.sunda.behaviour.harness.Samples;
import dev.sunda.behaviour.harness.Usage;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** With no device named, no thread can tell where an item ran. Strict mode makes the first launch compile. */
class OtherThreadsTest {
    private static final Device AUTO = new Device("auto"), CPU = new Device("cpu");
    private static final int ITEMS = 100_000, DEADLOCK_SECONDS = 30;
    private static final int[] NONE = {};

    private static volatile boolean flag;

    @Test
    void whatOtherThreadsCouldShareIsNeverCopied() {
        AtomicLong counter = new AtomicLong();
        AtomicBoolean[] locks = {new AtomicBoolean()};
        AtomicIntegerArray counts = new AtomicIntegerArray(4);
        LongAdder adder = new LongAdder();
        Map<Integer, Integer> map = new ConcurrentHashMap<>(Map.of(1, 2));
        long[] out = new long[100];
        List<IntConsumer> bodies = List.of(
                i -> out[i] = counter.incrementAndGet(),
                i -> counter.incrementAndGet(),
                i -> out[i] = counter.get(),
                i -> out[i] = locks[i % 1].compareAndSet(false, true) ? 1 : 0,
                i -> counts.set(i % 4, 1),
                i -> adder.add(i),
                i -> out[i] = map.getOrDefault(i, 0),
                i -> flag = true,
                i -> out[i] = flag ? 1 : 0,
                i -> out[i] = new SplittableRandom().nextLong());
        for (IntConsumer body : bodies) {
            String refusal = Oracle.refusal(AUTO.copying(), Case.of(out.length, body));
            assertTrue(refusal.matches(".*an atomic or a volatile field.*OtherThreadsTest.java:\\d+.*"), refusal);
        }
    }

    @Test
    void inPlaceTheyAreTheRealOnes() {
        AtomicLong counter = new AtomicLong();
        AtomicIntegerArray counts = new AtomicIntegerArray(4);
        Map<Integer, Integer> map = new ConcurrentHashMap<>(Map.of(1, 2));
        long[] out = new long[100];
        Usage usage = Usage.of(CPU, () -> AUTO.forEach(out.length, i -> {
            out[(int) counter.getAndIncrement()] += map.getOrDefault(i, 0) + 1;
            counts.incrementAndGet(i % 4);
            flag = true;
        }));
        assertEquals(List.of(100L, 0L), List.of(usage.items(), usage.handedBack()));
        assertEquals(102, Arrays.stream(out).filter(value -> value > 0).sum());
        assertEquals("[25, 25, 25, 25]", counts.toString());
        assertTrue(flag);
    }

    @Test
    void anItemsOwnAtomicsStillCompile() {
        double[] out = new double[1000];
        Usage usage = Usage.of(CPU, () -> AUTO.forEach(out.length, i -> out[i] = new Random(i).nextDouble()));
        assertEquals(out.length, usage.items());
        assertEquals(new Random(77).nextDouble(), out[77]);
    }

    static final class Cell {
        int cached;
        AtomicLong latest;
    }

    /** Both threads fill the cache with the same values, which is a race that does no harm. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anAtomicThatAnItemMakesBringsNoConflict(boolean copies) {
        Cell[] cells = Samples.filled(new Cell[20_000], k -> new Cell());
        AtomicBoolean isDone = new AtomicBoolean();
        CompletableFuture<Void> other = CompletableFuture.runAsync(() -> {
            while (!isDone.get()) for (int k = 0; k < cells.length; k++) cells[k].cached = (k + 1) * (k % 2);
        }, task -> new Thread(task).start());
        try {
            for (int launch = 0; launch < 20; launch++) {
                for (Cell cell : cells) cell.cached = 0;
                new Device("auto", copies).forEach(cells.length, i -> {
                    AtomicLong own = cells[i].latest = new AtomicLong();
                    if (cells[i].cached == 0) cells[i].cached = i + (int) own.incrementAndGet();
                });
            }
        } finally {
            isDone.set(true);
            other.join();
        }
        assertEquals(8, cells[7].cached);
    }

    @Test
    void anItemThatWaitsOnTheRescuersThreadHoldsUpNoOtherEither() {
        CountDownLatch both = new CountDownLatch(2), hasRescuerBegun = new CountDownLatch(2);
        int[] runs = new int[ITEMS];
        AUTO.forEach(ITEMS, i -> {
            try {
                if (i == 3 || i == 4 || i == ITEMS - 1) NONE[0]++;
            } catch (ArrayIndexOutOfBoundsException expected) {
                if (i <= 4) meet(hasRescuerBegun);
                if (i >= 4) meet(both);
            }
            runs[i] += churn(i);
        });
        assertEquals(ITEMS, Arrays.stream(runs).filter(count -> count == 1).count());
    }

    /** With many bins a thread has no copy of them, and must then have none of the earlier counter either. */
    @ParameterizedTest
    @ValueSource(ints = {64, 200_000})
    void aWatcherSeesAnItemsUpdatesInOrder(int bins) {
        AtomicLong started = new AtomicLong();
        AtomicIntegerArray finished = new AtomicIntegerArray(bins);
        CompletableFuture<Void> launch = CompletableFuture.runAsync(() -> AUTO.forEach(5_000_000, i -> {
            started.incrementAndGet();
            finished.incrementAndGet(i & 1);
        }));
        while (!launch.isDone()) {
            assertTrue(finished.get(0) + finished.get(1) <= started.get());
        }
        launch.join();
        assertEquals(5_000_000, started.get());
    }

    /** Returns 1, slowly. */
    private static int churn(int seed) {
        return Math.abs(Integer.signum(Programs.churn(seed, 300) | 1));
    }

    private static void meet(CountDownLatch all) {
        all.countDown();
        try {
            assertTrue(all.await(DEADLOCK_SECONDS, TimeUnit.SECONDS), "the other item never came");
        } catch (InterruptedException unexpected) {
            throw new AssertionError(unexpected);
        }
    }

    /** Two items meet in a catch block, each after a store if so asked. Another, if there is one, throws. */
    private static int[] launchMeeting(int first, int second, boolean storesFirst, int thrower) {
        CountDownLatch both = new CountDownLatch(2);
        int[] runs = new int[ITEMS];
        IntConsumer meets = i -> {
            try {
                if (i == first || i == second) NONE[0]++;
            } catch (ArrayIndexOutOfBoundsException expected) {
                meet(both);
            }
            if (i == thrower) throw new IllegalStateException("item " + i);
        };
        IntConsumer body = storesFirst ? i -> {
            runs[i]++;
            meets.accept(i);
        } : i -> {
            meets.accept(i);
            runs[i]++;
        };
        if (thrower < 0) {
            AUTO.forEach(ITEMS, body);
        } else {
            Throwable thrown = assertThrows(IllegalStateException.class, () -> AUTO.forEach(ITEMS, body));
            assertEquals("item " + thrower, thrown.getMessage());
        }
        return runs;
    }

    @Test
    void anItemThatWaitsInACatchBlockHoldsUpNoOther() {
        for (boolean storesFirst : new boolean[] {false, true}) {
            for (int second : new int[] {4, ITEMS / 2, ITEMS - 1}) {
                int[] runs = launchMeeting(3, second, storesFirst, -1);
                assertEquals(ITEMS, Arrays.stream(runs).filter(count -> count == 1).count());
            }
        }
    }

    @Test
    void theLowestFailureIsThrownWhicheverThreadMetIt() {
        for (int thrower : new int[] {4, ITEMS / 2, ITEMS / 2 + 50_000 / 4}) {
            int[] runs = launchMeeting(3, Math.min(thrower, ITEMS / 2), true, thrower);
            assertEquals(thrower + 1, Arrays.stream(runs, 0, thrower + 1).filter(count -> count == 1).count());
            assertEquals(1, Arrays.stream(runs).max().orElseThrow());
        }
    }
}
