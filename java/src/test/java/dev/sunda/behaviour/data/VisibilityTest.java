package dev.sunda.behaviour.data;

import static dev.sunda.behaviour.harness.Samples.filled;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.InEachWay;
import dev.sunda.behaviour.harness.Usage;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Tag;

/** What items see of the writes that another thread makes through volatile fields and atomics. */
@Tag("behaviour")
@Tag("every-device")
class VisibilityTest {
    static final class Box {
        long data;
        long[] row = {0};
        volatile long first, second;
        volatile Long boxed = 0L;
        volatile boolean stop;
    }

    /** Launches each body over and over beside a writer. Item 0 stores how far a later read lags an earlier one. */
    private static void assertNoLag(Device device, boolean strict, Box box, long[] lag, Runnable alsoWrite,
            List<IntConsumer> bodies) throws InterruptedException {
        Thread writer = new Thread(() -> {
            for (long turn = 1; !box.stop; turn++) {
                box.data = turn;
                box.row = new long[] {turn};
                box.first = turn;
                box.second = turn;
                box.boxed = turn;
                alsoWrite.run();
                LockSupport.parkNanos(1000);
            }
        });
        writer.start();
        try {
            for (IntConsumer body : bodies) {
                for (int launch = 0; launch < 100; launch++) {
                    device.select(strict, () -> Sunda.forEach(1, body));
                    assertTrue(lag[0] <= 0, "body " + bodies.indexOf(body) + " saw a lag of " + lag[0]);
                }
            }
        } finally {
            box.stop = true;
            writer.join();
        }
    }

    /** So many that the writer gets a turn during most walks. */
    private static Box[] crowdAround(Box box) {
        return filled(new Box[10_000], k -> k % 9_999 == 0 ? box : new Box());
    }

    @InEachWay
    void plainValuesAreNoOlderThanTheVolatileOneReadBeforeThem(Device device) throws InterruptedException {
        Box box = new Box();
        Box[] boxes = crowdAround(box);
        AtomicLongArray numbers = new AtomicLongArray(1000);
        AtomicReferenceArray<Long> references = new AtomicReferenceArray<>(new Long[] {0L});
        long[] lag = new long[1];
        assertNoLag(device, true, box, lag, () -> {
            numbers.set(0, box.data);
            references.set(0, box.data);
        }, List.of(
                i -> lag[i] = (box.data >> 62) + box.first - box.data,
                i -> lag[i] = boxes[i].first - box.data,
                i -> lag[i] = boxes[i].first - boxes[i].row[0],
                i -> lag[i] = boxes[i].boxed - box.data,
                i -> lag[i] = numbers.get(i) - boxes[i].data,
                i -> lag[i] = references.get(i) + (boxes[i].data >> 62) - box.data));
    }

    /** Two values that never rest may send a launch to the JVM, so this cannot be strict. */
    @InEachWay
    void volatileValuesAreOfOneMoment(Device device) throws InterruptedException {
        Box box = new Box();
        Box[] boxes = filled(new Box[500], k -> k % 499 == 0 ? box : new Box());
        long[] lag = new long[1];
        assertNoLag(device, false, box, lag, () -> {}, List.of(
                i -> lag[i] = boxes[i].second - box.first,
                i -> lag[i] = boxes[i + 499].first - boxes[i].first));
    }

    private static long scramble(long x, int rounds) {
        for (int k = 0; k < rounds; k++) {
            x ^= x << 13;
            x ^= x >>> 7;
            x ^= x << 17;
        }
        return x;
    }

    /** The signal comes only once the item has left the device, so no copy can hold it. */
    private static void assertSeesSignal(Device device, Runnable signal, IntConsumer body) throws InterruptedException {
        long before = Sunda.statistics().itemsHandedBack();
        AtomicBoolean isOver = new AtomicBoolean();
        Thread signaller = new Thread(() -> {
            while (device.compiles() && !isOver.get() && Sunda.statistics().itemsHandedBack() == before) {
                LockSupport.parkNanos(1_000_000);
            }
            signal.run();
        });
        signaller.start();
        try {
            assertEquals(device.compiles() ? 1 : 0, Usage.of(device, () -> device.forEach(1, body)).handedBack());
        } finally {
            isOver.set(true);
            signaller.join();
        }
    }

    @InEachWay
    void anItemThatWaitsSeesTheSignalHoweverRarelyItLooks(Device device) throws InterruptedException {
        assumeFalse(device.isTooSlowForHeavyCases(), "each wait takes a hundred million instructions");
        Box box = new Box(), other = new Box();
        AtomicInteger lock = new AtomicInteger(1);
        long[] out = {1}, source = new long[10_000], copy = new long[10_000];
        assertSeesSignal(device, () -> box.stop = true, i -> {
            while (!box.stop) out[i] = scramble(out[i], 100_000);
        });
        assertSeesSignal(device, () -> other.stop = true, i -> {
            while (!other.stop) System.arraycopy(source, 0, copy, 0, copy.length);
        });
        assertSeesSignal(device, () -> lock.set(0), i -> {
            while (!lock.compareAndSet(0, 2)) out[i] = scramble(out[i], 1000);
        });
        assertEquals(2, lock.get());
    }

    @InEachWay
    void aLongItemThatReadsOutsideItsLoopsStaysOnTheDevice(Device device) {
        int rounds = device.isTooSlowForHeavyCases() ? 1000 : 20_000_000;
        Box box = new Box();
        long[] out = new long[1];
        IntConsumer body = i -> out[i] = scramble(box.first + 1, rounds) + box.second;
        assertEquals(0, Usage.of(device, () -> device.forEach(1, body)).handedBack());
        assertEquals(scramble(1, rounds), out[0]);
    }
}
