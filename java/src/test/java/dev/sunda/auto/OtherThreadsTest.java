package dev.sunda.auto;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.OffloadException;
import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.Usage;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Test;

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
            String refusal = assertThrows(OffloadException.class, () -> AUTO.forEach(out.length, body)).getMessage();
            assertTrue(refusal.matches(".*an atomic or a volatile field.*OtherThreadsTest.java:\\d+.*"), refusal);
        }
    }

    @Test
    void anItemsOwnAtomicsStillCompile() {
        double[] out = new double[1000];
        Usage usage = Usage.of(CPU, () -> AUTO.forEach(out.length, i -> out[i] = new Random(i).nextDouble()));
        assertEquals(out.length, usage.items());
        assertEquals(new Random(77).nextDouble(), out[77]);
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
