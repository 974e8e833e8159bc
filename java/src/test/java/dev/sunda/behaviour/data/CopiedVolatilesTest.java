package dev.sunda.behaviour.data;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.InEachWay;
import dev.sunda.behaviour.harness.Oracle;
import java.lang.invoke.VarHandle;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Tag;

/** A device that works on copies of volatiles and atomics still loses no write, and nor does one that has no copies. */
@Tag("behaviour")
@Tag("every-device")
class CopiedVolatilesTest {
    private static final int ITEMS = 20_000, ROUNDS = 30;

    static final class Document {
        volatile boolean isDirty;
        long hits;
    }

    /**
     * Each item stores and then raises a flag, which is up already. Another thread lowers it once it has seen the
     * first store, and then looks at the last. If that was still to come, the flag must end up raised.
     */
    private static void assertRaisedAgain(Device device, int[] data, IntConsumer body, Runnable lower,
            BooleanSupplier isRaised) throws InterruptedException {
        for (int round = 0; round < ROUNDS; round++) {
            body.accept(0);
            data[0] = data[ITEMS - 1] = 0;
            boolean[] wasEarly = {false};
            Thread saver = new Thread(() -> {
                while (data[0] == 0) VarHandle.fullFence();
                lower.run();
                wasEarly[0] = data[ITEMS - 1] == 0;
            });
            saver.setDaemon(true);
            saver.start();
            device.forEach(ITEMS, body);
            saver.join();
            assertTrue(isRaised.getAsBoolean() || !wasEarly[0], "the flag was lost in round " + round);
        }
    }

    private static int churn(int seed, int rounds) {
        for (int round = 0; round < rounds; round++) seed = seed * 1_664_525 + (seed >>> 13);
        return seed | 1;
    }

    @InEachWay
    void aStoreOfTheValueThatWasCopiedIsStillAStore(Device device) throws InterruptedException {
        int rounds = device.isTooSlowForHeavyCases() ? 0 : 1000;
        int[] data = new int[ITEMS];
        Document document = new Document();
        assertRaisedAgain(device, data, i -> {
            data[i] = churn(i, rounds);
            document.isDirty = true;
        }, () -> document.isDirty = false, () -> document.isDirty);

        AtomicIntegerArray flags = new AtomicIntegerArray(3);
        assertRaisedAgain(device, data, i -> {
            data[i] = churn(i, rounds);
            flags.set(1, 1);
        }, () -> flags.set(1, 0), () -> flags.get(1) == 1);

        AtomicReferenceArray<Object> owners = new AtomicReferenceArray<>(3);
        assertRaisedAgain(device, data, i -> {
            data[i] = owners.get(0) == null ? churn(i, rounds) : 1;
            owners.set(2, document);
        }, () -> owners.set(2, null), () -> owners.get(2) == document);
    }

    @InEachWay
    void aFlagThatNoItemStoresKeepsAnotherThreadsValue(Device device) throws InterruptedException {
        AtomicIntegerArray flags = new AtomicIntegerArray(2);
        AtomicBoolean isDone = new AtomicBoolean();
        int[] turns = {0};
        Thread other = new Thread(() -> {
            for (; !isDone.get(); turns[0]++) flags.incrementAndGet(0);
        });
        other.start();
        try {
            for (int round = 0; round < ROUNDS; round++) {
                device.forEach(2000, i -> flags.set(1, 1));
                device.forEach(2000, i -> flags.compareAndSet(0, -5, 1));
            }
        } finally {
            isDone.set(true);
        }
        other.join();
        assertEquals(turns[0], flags.get(0));
    }

    private static Case underALock() {
        AtomicBoolean lock = new AtomicBoolean();
        Document document = new Document();
        return Case.of(1000, i -> {
            while (!lock.compareAndSet(false, true)) continue;
            document.hits++;
            lock.set(false);
        }, document);
    }

    @InEachWay
    void aKernelNeverTakesALock(Device device) {
        assumeTrue(device.compiles());
        Oracle.checkFallsBack(device, CopiedVolatilesTest::underALock);
        String refusal = Oracle.refusal(device, underALock());
        assertTrue(refusal.matches(".*an atomic as a lock at .*CopiedVolatilesTest.java:\\d+.*"), refusal);
    }
}
