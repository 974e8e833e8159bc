package dev.sunda.behaviour.launches;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.InEachWay;
import dev.sunda.behaviour.harness.MemoryLoader;
import dev.sunda.behaviour.harness.OnEveryDevice;
import dev.sunda.behaviour.harness.Oracle;
import dev.sunda.behaviour.harness.Usage;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Tag;

/** Launches from a static initialiser, before classes are ready, and while other threads change the data. */
@Tag("behaviour")
@Tag("every-device")
class AwkwardMomentsTest {
    private static final int[] SCALES = new int[40];
    private static final IntConsumer READ_SCALE = i -> SCALES[i] = Failing.scale;

    static final class Failing {
        static int scale = 3;

        static {
            Sunda.forEach(SCALES.length, READ_SCALE);
            if (scale == 3) throw new IllegalStateException("after the launch");
        }
    }

    static final class Table {
        static final int[] VALUES = {2, 3, 5, 7};
    }

    static final class NeverNeeded {
        static final long STARTED = System.nanoTime();
    }

    static int[] launchInAndAfterAFailingInitialiser() {
        assertThrows(ExceptionInInitializerError.class, () -> Failing.scale++);
        assertThrows(NoClassDefFoundError.class, () -> Sunda.forEach(SCALES.length, READ_SCALE));
        return SCALES;
    }

    @OnEveryDevice
    void aKernelFromInsideAnInitialiserDoesNotOutliveIt(Device device) {
        // Other threads would wait for the initialiser, so only a kernel can finish there.
        if (!device.compiles()) return;
        Class<?> fresh = MemoryLoader.freshCopy(AwkwardMomentsTest.class);
        device.select(true, () -> assertEquals(
                3, CaseSuite.call(int[].class, fresh, "launchInAndAfterAFailingInitialiser")[SCALES.length - 1]));
    }

    static Case needsAClassInALoopAfterAStore() {
        int[] out = new int[200];
        return Case.of(out.length, i -> {
            out[i] = i;
            for (int k = 0; k < 50; k++) out[i] += Table.VALUES[k & 3];
        }, out).handingBack(1);
    }

    @OnEveryDevice
    void oneItemInitialisesAClassForAll(Device device) {
        Class<?> fresh = MemoryLoader.freshCopy(AwkwardMomentsTest.class);
        Oracle.check(device, AwkwardMomentsTest::needsAClassInALoopAfterAStore,
                () -> CaseSuite.call(Case.class, fresh, "needsAClassInALoopAfterAStore"));
    }

    private static int asksTheTime(int v) {
        if (v < 0) return (int) NeverNeeded.STARTED;
        return (int) System.nanoTime();
    }

    @OnEveryDevice
    void aClassThatIsNeverNeededDoesNotExcuseUnsupportedCode(Device device) {
        if (!device.compiles()) return;
        int[] out = new int[100];
        String reason = Oracle.refusal(device, Case.of(out.length, i -> out[i] = asksTheTime(i), out));
        assertTrue(reason.contains("nanoTime"), reason);
    }

    @InEachWay
    void aRowKeepsItsTypeThroughAGenericMethod(Device device) {
        Oracle.check(device, () -> {
            int[][] rows = {{1, 2}, {3, 4}, {5, 6}};
            int[] out = new int[rows.length];
            return Case.of(out.length, i -> out[i] = Objects.requireNonNull(rows[i])[1], out);
        });
    }

    @OnEveryDevice
    void noItemIsLostWhenAnotherThreadChangesTheWidthOfTheRows(Device device) throws InterruptedException {
        if (!device.name().equals("cpu")) return;
        int[] width = {1000}, runs = new int[200_000];
        VarHandle element = MethodHandles.arrayElementVarHandle(int[].class);
        AtomicBoolean done = new AtomicBoolean();
        Thread changer = new Thread(() -> {
            for (int turn = 0; !done.get(); turn++) element.setVolatile(width, 0, turn % 4 == 0 ? 1 : 1000);
        });
        changer.start();
        try {
            for (int launch = 1; launch <= 300; launch++) {
                IntConsumer body = i -> runs[i] += 1 + (i / width[0] >> 20);
                Usage usage = Usage.of(device, () -> device.forEach(runs.length, body));
                assertEquals(runs.length, usage.items());
            }
        } finally {
            done.set(true);
            changer.join();
        }
        assertTrue(Arrays.stream(runs).allMatch(count -> count == 300));
    }
}
