package dev.sunda.internal.threads;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sunda.ChildJvm;
import dev.sunda.consumer.NestedLaunches;
import dev.sunda.internal.launch.ThreadPlacement;
import dev.sunda.internal.report.Counters;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Phaser;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Items here wait for each other, as users' may not, to force the orders that matter. The limit catches deadlocks. */
@Timeout(value = 180, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class OrderedExecutorTest {
    private static final String PARALLELISM = "-Djava.util.concurrent.ForkJoinPool.common.parallelism=";

    @ParameterizedTest
    @CsvSource({
        "0, 0", "0, 1", "0, 2", "5, 8", "0, 513", "70, 1000003", "2147483646, 2147483647", "2147000000, 2147483647"
    })
    void runsAndCountsEachItemOnce(int from, int to) {
        AtomicIntegerArray runs = new AtomicIntegerArray(to - from);
        long itemsBefore = Counters.JVM_ITEMS.sum();
        long launchesBefore = Counters.JVM_LAUNCHES.sum();
        OrderedExecutor.run(from, to, i -> runs.incrementAndGet(i - from));
        for (int i = 0; i < runs.length(); i++) {
            assertEquals(1, runs.get(i));
        }
        assertEquals(to - from, Counters.JVM_ITEMS.sum() - itemsBefore);
        assertEquals(launchesBefore, Counters.JVM_LAUNCHES.sum());
    }

    @Test
    void theItemsOfTwoRangesMayWaitForEachOther() {
        assumeTrue(ThreadPlacement.cores() > 1, "it takes two threads");
        Phaser meeting = new Phaser(2);
        AtomicIntegerArray runs = new AtomicIntegerArray(10_000);
        OrderedExecutor.run(new int[] {7, 8, 500, 501, 1000, 10_000}, i -> {
            if (i < 1000) meeting.arriveAndAwaitAdvance();
            runs.incrementAndGet(i);
        });
        for (int i = 0; i < runs.length(); i++) {
            assertEquals(i == 7 || i == 500 || i >= 1000 ? 1 : 0, runs.get(i));
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1_000, 400_000})
    void aWatchedLaunchStopsWithEveryLowerItemRunAndNoOther(int enough) {
        int[] runs = new int[2_000_000];
        long itemsBefore = Counters.JVM_ITEMS.sum();
        OrderedExecutor.Watch watch = (next, now) -> next > enough;
        ItemLoop loop = ItemLoop.copyOf(ItemLoop.Plain.class);
        int reached = OrderedExecutor.run(0, runs.length, i -> runs[i]++, loop, watch);
        assertTrue(reached > enough && reached < runs.length, "it reached " + reached);
        assertEquals(reached, Counters.JVM_ITEMS.sum() - itemsBefore);
        for (int i = 0; i < runs.length; i++) {
            assertEquals(i < reached ? 1 : 0, runs[i]);
        }
    }

    @Test
    void aWatchedLaunchGoesOnWhileAChunkWaitsForALaterItem() {
        CompletableFuture<Void> last = new CompletableFuture<Void>().orTimeout(60, TimeUnit.SECONDS);
        IntConsumer body = i -> {
            if (i == 0) last.join();
            if (i == 99_999) last.complete(null);
        };
        assertEquals(100_000, OrderedExecutor.run(0, 100_000, body, ItemLoop.SHARED, (next, now) -> true));
    }

    @Test
    void aFreshLoopHasAClassOfItsOwn() {
        assertTrue(ItemLoop.copyOf(ItemLoop.Plain.class).getClass().isHidden());
    }

    @Test
    void coversTheLargestRange() {
        LongAdder sampled = new LongAdder();
        OrderedExecutor.run(0, Integer.MAX_VALUE, i -> {
            if ((i & 0xffff) == 0xfffe) {
                sampled.increment();
            }
        });
        assertEquals(1 << 15, sampled.sum());
    }

    static Stream<Throwable> throwables() {
        return Stream.of(new ArithmeticException(), new OutOfMemoryError(), new IOException(), new Throwable());
    }

    @ParameterizedTest
    @MethodSource("throwables")
    void throwsTheVeryThrowableOfAPoolThread(Throwable expected) {
        Thread caller = Thread.currentThread();
        AtomicBoolean poolThreadCame = new AtomicBoolean();
        assertSame(expected, assertThrows(Throwable.class, () -> OrderedExecutor.run(0, 2, i -> {
            if (Thread.currentThread() != caller) {
                poolThreadCame.set(true);
                OrderedExecutorTest.<RuntimeException>sneak(expected);
            }
            await(poolThreadCame::get);
        })));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void theLowestIndexWinsWhicheverFailsFirst(int firstToFail) {
        CountDownLatch started = new CountDownLatch(2);
        CompletableFuture<Thread> failedFirst = new CompletableFuture<>();
        Exception thrown = assertThrows(IllegalStateException.class, () -> OrderedExecutor.run(0, 2, i -> {
            started.countDown();
            await(() -> started.getCount() == 0);
            if (i == firstToFail) {
                failedFirst.complete(Thread.currentThread());
            } else {
                await(() -> failedFirst.isDone() && isIdle(failedFirst.join()));
            }
            throw new IllegalStateException("item " + i);
        }));
        assertEquals("item 0", thrown.getMessage());
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 4_097, 50_000, 99_999})
    void allItemsBelowAFailureHaveFinished(int lowest) {
        int[] runs = new int[100_000];
        Exception thrown = assertThrows(IllegalStateException.class, () -> OrderedExecutor.run(0, runs.length, i -> {
            runs[i]++;
            if (i >= lowest) {
                throw new IllegalStateException("item " + i);
            }
        }));
        assertEquals("item " + lowest, thrown.getMessage());
        for (int i = 0; i <= lowest; i++) {
            assertEquals(1, runs[i]);
        }
    }

    @Test
    void waitsForRunningItemsAfterAFailure() {
        AtomicBoolean slowItemEnded = new AtomicBoolean();
        assertThrows(IllegalStateException.class, () -> runBesideSlowItem(slowItemEnded, () -> {
            throw new IllegalStateException();
        }));
        assertTrue(slowItemEnded.get());
    }

    @Test
    void anInterruptNeitherEndsTheWaitNorIsLost() {
        AtomicBoolean slowItemEnded = new AtomicBoolean();
        runBesideSlowItem(slowItemEnded, () -> Thread.currentThread().interrupt());
        assertTrue(Thread.interrupted());
        assertTrue(slowItemEnded.get());
    }

    @Test
    void aSaturatedPoolLeavesAllItemsToTheCaller() {
        int workers = ForkJoinPool.getCommonPoolParallelism();
        CountDownLatch occupied = new CountDownLatch(workers);
        AtomicBoolean released = new AtomicBoolean();
        try {
            for (int worker = 0; worker < workers; worker++) {
                ForkJoinPool.commonPool().execute(() -> {
                    occupied.countDown();
                    await(released::get);
                });
            }
            await(() -> occupied.getCount() == 0);
            LongAdder sum = new LongAdder();
            OrderedExecutor.run(0, 1000, sum::add);
            assertEquals(499_500, sum.sum());
        } finally {
            released.set(true);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 7})
    void nestedLaunchesEndOnAPoolOfAnySize(int parallelism, @TempDir Path scratch) throws Exception {
        ChildJvm child = ChildJvm.run(scratch, NestedLaunches.class, "-Dsunda.device=jvm", PARALLELISM + parallelism);
        assertEquals("31996000", child.fact("sum"));
        if (parallelism == 0) {
            assertEquals("0", child.fact("queued"), "tasks that no thread will ever take");
        }
    }

    /** Runs two items: one on the caller, and one on a pool thread that ends only once the caller is waiting. */
    private static void runBesideSlowItem(AtomicBoolean slowItemEnded, Runnable callersItem) {
        Thread caller = Thread.currentThread();
        CountDownLatch started = new CountDownLatch(2);
        OrderedExecutor.run(0, 2, i -> {
            started.countDown();
            await(() -> started.getCount() == 0);
            if (Thread.currentThread() == caller) {
                callersItem.run();
            } else {
                await(() -> isIdle(caller));
                slowItemEnded.set(true);
            }
        });
    }

    private static boolean isIdle(Thread thread) {
        return thread.getState() == Thread.State.WAITING || thread.getState() == Thread.State.TIMED_WAITING;
    }

    /** Spins, so that the pool sees no blocked worker to replace and {@link #isIdle} stays false. */
    private static void await(BooleanSupplier condition) {
        while (!condition.getAsBoolean()) {
            Thread.yield();
        }
    }

    @SuppressWarnings("unchecked")
    private static <T extends Throwable> void sneak(Throwable thrown) throws T {
        throw (T) thrown;
    }
}
