package dev.sunda.behaviour.launches;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.bytes;
import static dev.sunda.behaviour.harness.Samples.ints;
import static dev.sunda.behaviour.harness.Samples.rows;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.InEachWay;
import dev.sunda.behaviour.harness.MemoryLoader;
import dev.sunda.behaviour.harness.OnEveryDevice;
import dev.sunda.behaviour.harness.Oracle;
import dev.sunda.behaviour.harness.Outputs;
import dev.sunda.behaviour.harness.Usage;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

/** Launches among other threads, the collector and each other. */
@Tag("behaviour")
@Tag("every-device")
@Tag("slow")
class LaunchesTest {
    private static final int THREADS = 8, ROUNDS = 25;

    private static CompletableFuture<Void> start(Runnable task) {
        return CompletableFuture.runAsync(task, runnable -> new Thread(runnable).start());
    }

    private static Usage onManyThreads(Device device, IntConsumer taskOfThread) {
        Phaser together = new Phaser(THREADS);
        Usage usage = Usage.of(device, () -> device.select(true, () -> CompletableFuture.allOf(
                IntStream.range(0, THREADS).mapToObj(thread -> start(() -> {
                    together.arriveAndAwaitAdvance();
                    taskOfThread.accept(thread);
                })).toArray(CompletableFuture<?>[]::new)).join()));
        assertEquals(THREADS * ROUNDS, usage.launches());
        return usage;
    }

    /** Repeats {@code chore} on another thread while launching, until both have happened {@code times} times. */
    private static void alongside(Runnable chore, int times, Runnable launch) {
        AtomicBoolean finished = new AtomicBoolean();
        AtomicInteger chores = new AtomicInteger();
        CompletableFuture<Void> other = start(() -> {
            for (; !finished.get(); chores.incrementAndGet()) chore.run();
        });
        try {
            for (int launches = 0; !other.isDone() && (launches < times || chores.get() < times); launches++) {
                launch.run();
            }
        } finally {
            finished.set(true);
            other.join();
        }
    }

    static Case hashes(int n, int rounds) {
        int[] out = ints(n);
        return Case.of(n, i -> {
            for (int k = 0; k < rounds; k++) out[i] = mix(out[i], i);
        }, out);
    }

    /** Each of {@code copies} has a lambda class of its own, and no kernel yet. */
    private static Usage launchFromManyThreads(Device device, int copies) {
        List<Class<?>> owners =
                IntStream.range(0, copies).<Class<?>>mapToObj(k -> MemoryLoader.freshCopy(LaunchesTest.class)).toList();
        Usage usage = onManyThreads(device, thread -> {
            for (int round = 0; round < ROUNDS; round++) {
                int n = 1 + (thread + 1) * round * round * 3;
                Case reference = hashes(n, thread + 1);
                for (int i = 0; i < n; i++) reference.body().accept(i);
                Case launched = CaseSuite.call(Case.class, owners.get(thread % copies), "hashes", n, thread + 1);
                Sunda.forEach(n, launched.body());
                Outputs.assertEqual(reference.outputs(), launched.outputs());
            }
        });
        assertEquals(0, usage.handedBack());
        return usage;
    }

    @OnEveryDevice
    void manyThreadsShareOneLambdaAndOneKernel(Device device) {
        assertEquals(device.compiles() ? 1 : 0, launchFromManyThreads(device, 1).kernels());
    }

    @OnEveryDevice
    void manyThreadsLaunchDifferentLambdas(Device device) {
        assertEquals(device.compiles() ? THREADS : 0, launchFromManyThreads(device, THREADS).kernels());
    }

    @OnEveryDevice
    void eachThreadGetsItsOwnException(Device device) {
        onManyThreads(device, thread -> {
            for (int round = 0; round < ROUNDS; round++) {
                int length = 100 * thread + round;
                int[] out = new int[length];
                Throwable thrown =
                        assertThrows(ArrayIndexOutOfBoundsException.class, () -> Sunda.forEach(5000, i -> out[i]++));
                assertEquals("Index %d out of bounds for length %d".formatted(length, length), thrown.getMessage());
                assertTrue(Arrays.stream(out).allMatch(count -> count == 1));
            }
        });
    }

    @OnEveryDevice
    void launchesOfManyThreadsInterleaveInOneArray(Device device) {
        byte[] shared = new byte[THREADS * 5000], expected = shared.clone();
        onManyThreads(device, thread -> {
            for (int round = 0; round < ROUNDS; round++) Sunda.forEach(5000, i -> shared[i * THREADS + thread]++);
        });
        Arrays.fill(expected, (byte) ROUNDS);
        assertArrayEquals(expected, shared);
    }

    @OnEveryDevice
    void maskedStoresDoNotUndoAnotherThreadsWrites(Device device) {
        int n = 4096;
        byte[] narrow = new byte[n];
        int[] wide = new int[n], passes = new int[2];
        alongside(() -> {
            for (int k = 1; k < n; k += 2) {
                narrow[k]++;
                wide[k]++;
            }
            passes[1]++;
        }, 2000, () -> {
            device.forEach(n, i -> {
                if (i % 2 == 0) {
                    narrow[i]++;
                    wide[i]++;
                }
            });
            passes[0]++;
        });
        for (int k = 0; k < n; k++) {
            assertEquals((byte) passes[k % 2], narrow[k], "element " + k);
            assertEquals(passes[k % 2], wide[k], "element " + k);
        }
    }

    /** Items with equal inputs have equal results, so the expected values cost little however long the launch is. */
    @InEachWay
    void aLongLaunchSurvivesCollectionsThatMoveItsArrays(Device device) {
        int n = 40_000, w = 100, rounds = device.compiles() && !device.isTooSlowForHeavyCases() ? 10_000 : 300;
        int[] results = IntStream.range(0, 256).map(value -> churn((byte) value, rounds)).toArray();
        Runnable collect = () -> {
            System.gc();
            LockSupport.parkNanos(20_000_000);
        };
        alongside(collect, 3, () -> {
            byte[] in = bytes(n);
            int[][] expected = rows(n / w, row -> w), actual = rows(n / w, row -> w);
            for (int i = 0; i < n; i++) expected[i / w][i % w] += results[in[i] & 0xff];
            Usage usage = Usage.of(device, () -> device.forEach(n, i -> actual[i / w][i % w] += churn(in[i], rounds)));
            assertArrayEquals(expected, actual);
            assertEquals(n, usage.items());
            assertEquals(0, usage.handedBack());
        });
    }

    private static int churn(int seed, int rounds) {
        float x = seed;
        for (int k = 0; k < rounds; k++) x = seed + (k & 7) / (x * x + 1);
        return Float.floatToIntBits(x);
    }

    @OnEveryDevice
    void anInterruptBeforeALaunchIsIgnoredAndKept(Device device) {
        Thread.currentThread().interrupt();
        boolean kept;
        try {
            Oracle.check(device, () -> hashes(100_000, 20));
        } finally {
            kept = Thread.interrupted();
        }
        assertTrue(kept);
    }

    @OnEveryDevice
    void interruptsDuringALaunchAreIgnored(Device device) {
        Thread launcher = Thread.currentThread();
        Runnable interrupt = () -> {
            launcher.interrupt();
            LockSupport.parkNanos(100_000);
        };
        try {
            alongside(interrupt, 5, () -> Oracle.check(device, () -> hashes(50_000, 100)));
        } finally {
            Thread.interrupted();
        }
    }

    @OnEveryDevice
    void itemsMayLaunch(Device device) {
        int[][] expected = rows(40, row -> 300), actual = rows(40, row -> 300);
        for (int row = 0; row < 40; row++) {
            for (int k = 0; k < 300; k++) expected[row][k] += row * k + (k == 0 ? row % 2 : 0);
        }
        device.select(false, () -> Sunda.forEach(40, row -> {
            if (row % 2 == 1) actual[row][0]++;
            // The item is handed back here, so the inner launch is one of its own.
            Thread.yield();
            addProducts(actual[row], row);
        }));
        assertArrayEquals(expected, actual);
    }

    private static void addProducts(int[] values, int factor) {
        Sunda.forEach(values.length, k -> values[k] += factor * k);
    }

    @OnEveryDevice
    void theLargestCount(Device device) {
        assumeFalse(device.isTooSlowForHeavyCases(), "too many items for the simulator");
        int[] everyMultiple = new int[128], last = new int[100], expected = new int[128];
        Usage usage = Usage.of(device, () -> device.forEach(Integer.MAX_VALUE, i -> {
            if (i << 8 == 0) everyMultiple[i >> 24]++;
            if (i > Integer.MAX_VALUE - 100) last[Integer.MAX_VALUE - i]++;
        }));
        Arrays.fill(expected, 1);
        assertArrayEquals(expected, everyMultiple);
        expected[0] = 0;
        assertArrayEquals(Arrays.copyOf(expected, 100), last);
        assertEquals(Integer.MAX_VALUE, usage.items());
        assertEquals(0, usage.handedBack());
    }

    @OnEveryDevice
    void noItemsRunForACountOfZeroOrLess(Device device) {
        int[] runs = new int[1];
        for (int count : new int[] {0, -1, Integer.MIN_VALUE}) device.forEach(count, i -> runs[0]++);
        assertEquals(0, runs[0]);
    }
}
