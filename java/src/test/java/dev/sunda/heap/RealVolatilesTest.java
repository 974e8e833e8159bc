package dev.sunda.heap;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.behaviour.harness.Collector;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.Usage;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.Timeout.ThreadMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** In place, items and other threads share volatile fields and atomics while the launch runs. */
@Tag("heap")
@Timeout(value = 120, threadMode = ThreadMode.SEPARATE_THREAD)
class RealVolatilesTest {
    private static final Device CPU = InPlaceSuite.CPU;

    private static volatile int request;

    static final class Mailbox {
        volatile boolean isWaiting, isFull;
        volatile long turn;
        Node letter;
        long[] data = new long[1];
    }

    private static void await(BooleanSupplier condition) {
        while (!condition.getAsBoolean()) Thread.yield();
    }

    /** Launches in strict mode beside another thread, and checks that no copy was used. */
    private static Usage launchBeside(Device device, Runnable other, int items, IntConsumer body) {
        InPlaceSuite.assertInPlace(body);
        CompletableFuture<Void> work = CompletableFuture.runAsync(other, task -> new Thread(task).start());
        Usage usage = Usage.of(CPU, () -> device.forEach(items, body));
        work.join();
        assertEquals(1, usage.launches());
        return usage;
    }

    static final class Pair {
        volatile long first, second;
    }

    /** The first read is a gather, which LLVM would sink past a bare fence to where its result is used. */
    @Test
    void volatileReadsKeepTheirOrder() {
        Pair pair = new Pair();
        Pair[] pairs = new Pair[1 << 16];
        Arrays.fill(pairs, pair);
        long[] lags = new long[pairs.length];
        IntConsumer body = i -> lags[i] = pairs[i].second - pair.first;
        InPlaceSuite.assertInPlace(body);
        CompletableFuture<Void> stop = new CompletableFuture<>();
        new Thread(() -> {
            for (long turn = 1; !stop.isDone(); turn++) {
                pair.first = turn;
                pair.second = turn;
            }
        }).start();
        try {
            for (int launch = 0; launch < 100; launch++) {
                CPU.forEach(lags.length, body);
                assertEquals(0, LongStream.of(lags).filter(lag -> lag > 0).count());
            }
        } finally {
            stop.complete(null);
        }
    }

    /** Each side waits for the other, so the launch ends only if both writes are seen before it does. */
    @ParameterizedTest
    @ValueSource(strings = {"cpu", "auto"})
    void anItemAndAThreadSeeEachOthersFlagsAndWhatCameBeforeThem(String device) {
        Mailbox box = new Mailbox();
        box.letter = new Node(-1, null);
        long[] out = new long[1];
        launchBeside(new Device(device), () -> {
            await(() -> box.isWaiting);
            box.letter = new Node((int) box.data[0] + 1, null);
            box.data = new long[] {1000};
            box.isFull = true;
        }, 1, i -> {
            box.data[0] = 41 + box.letter.value + 1;
            box.isWaiting = true;
            while (!box.isFull) continue;
            out[i] = box.letter.value + box.data[0];
        });
        assertEquals(1042, out[0]);
    }

    @Test
    void collectionsGetThroughASpinAndMoveWhatItWatches() {
        Mailbox[] boxes = {new Mailbox()};
        Node[] nodes = Node.lists(1);
        launchBeside(CPU, () -> {
            await(() -> boxes[0].isWaiting);
            Collector.collect(false);
            Collector.collect(true);
            boxes[0].isFull = true;
        }, 1, i -> {
            Mailbox box = boxes[i];
            Node second = nodes[i].next;
            box.isWaiting = true;
            while (!box.isFull) continue;
            second.value = 7;
        });
        assertEquals(7, nodes[0].next.value);
    }

    @Test
    void aWatcherOfProgressCanCancelTheItemsThatAreLeft() {
        AtomicInteger done = new AtomicInteger();
        request = 0;
        int[] out = new int[10_000];
        launchBeside(CPU, () -> {
            await(() -> done.get() >= 100);
            request = 1;
        }, out.length, i -> {
            if (request != 0) return;
            out[i] = 1;
            if (done.incrementAndGet() >= 100) while (request == 0) continue;
        });
        assertEquals(done.get(), IntStream.of(out).sum());
        assertTrue(done.get() < out.length, "every item ran");
    }

    /** Its neighbours would be lanes of the same group. */
    @Test
    void eachItemWaitsForTheOneBeforeIt() {
        Mailbox box = new Mailbox();
        long[] sums = new long[300];
        launchBeside(CPU, () -> {}, sums.length, i -> {
            while (box.turn != i) continue;
            sums[i] = box.data[0] += i;
            box.turn = i + 1;
        });
        assertArrayEquals(LongStream.range(0, sums.length).map(k -> k * (k + 1) / 2).toArray(), sums);
    }

    @Test
    void aGeneratorThatAnotherThreadUsesGivesEachNumberOnce() {
        Random shared = new Random(5);
        int[] ours = new int[50_000], theirs = new int[ours.length];
        launchBeside(CPU, () -> Arrays.setAll(theirs, k -> shared.nextInt()), ours.length,
                i -> ours[i] = shared.nextInt());
        Random alone = new Random(5);
        assertArrayEquals(IntStream.generate(alone::nextInt).limit(2 * ours.length).sorted().toArray(),
                IntStream.concat(IntStream.of(ours), IntStream.of(theirs)).sorted().toArray());
    }

    /** Of two threads that each write one flag and then read the other, one at least must see both. */
    @Test
    void aVolatileWriteIsNotOvertakenByTheReadAfterIt() {
        int rounds = 200_000;
        AtomicIntegerArray ours = new AtomicIntegerArray(rounds), theirs = new AtomicIntegerArray(rounds);
        AtomicInteger reached = new AtomicInteger(-1);
        int[] weSaw = new int[rounds], theySaw = new int[rounds];
        launchBeside(CPU, () -> {
            for (int k = 0; k < rounds; k++) {
                while (reached.get() < k) Thread.onSpinWait();
                theirs.set(k, 1);
                theySaw[k] = ours.get(k);
            }
        }, 1, i -> {
            for (int k = 0; k < rounds; k++) {
                reached.set(k);
                ours.set(k, 1);
                weSaw[k] = theirs.get(k);
            }
        });
        assertEquals(0, IntStream.range(0, rounds).filter(k -> weSaw[k] + theySaw[k] == 0).count());
    }
}
