package dev.sunda.cuda;

import static dev.sunda.internal.Native.BYTES_TO_HOST;
import static dev.sunda.cuda.Simulated.assertContains;
import static dev.sunda.cuda.Traffic.PTX;
import static dev.sunda.cuda.Traffic.assumeSimulator;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.OffloadException;
import dev.sunda.Resident;
import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.Simulator;
import dev.sunda.internal.report.Counters;
import dev.sunda.ptx.PtxBackend;
import dev.sunda.ptx.Warp;
import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Resident arrays on a card that fails, fills up or goes away. */
@SuppressWarnings("try")
@Tag("ptx-only")
class ResidentLifeTest {
    @TempDir
    Path scratch;

    /** Each step may be repeated, and none writes what an earlier one did. */
    private static int[][] work(Consumer<Runnable> attempt) {
        int[] exact = new int[300], marked = new int[70_000], out = new int[100];
        int[][] rows = {exact, marked};
        try (Resident scope = Sunda.resident(rows, out)) {
            attempt.accept(() -> Sunda.forEach(100, i -> exact[i] = i + 1));
            attempt.accept(() -> Sunda.forEach(100, i -> marked[i * i] = exact[i] + exact[i + 1]));
            attempt.accept(() -> Sunda.forEach(100, i -> exact[i + 200] = marked[i * i]));
            attempt.accept(() -> Device.JVM.forEach(100, i -> exact[i + 100] = exact[i + 200] + marked[i]));
            attempt.accept(() -> Sunda.forEach(100, i -> out[i] = rows[i % 2][i + 100]));
            attempt.accept(scope::fetch);
        }
        return new int[][] {exact, marked, out};
    }

    @Test
    void whicheverCallFailsTheStepMayBeRepeatedAndNoEarlierStoreIsLost() {
        assumeSimulator();
        int[][][] expected = {null};
        Device.JVM.select(true, () -> expected[0] = work(Runnable::run));
        PTX.select(true, () -> {
            work(Runnable::run);
            int[] thrown = {0};
            String failed = "";
            for (int call = 1; failed != null; call++) {
                Simulator.watch(call);
                try {
                    assertArrayEquals(expected[0], work(step -> {
                        try {
                            step.run();
                        } catch (OffloadException failure) {
                            assertContains(Simulator.failedCall() + " failed with", failure.getMessage());
                            thrown[0]++;
                            step.run();
                        }
                    }), "with call " + call + " failing");
                    failed = Simulator.failedCall();
                } finally {
                    Simulator.watch(0);
                }
                assertFalse(Simulator.hasContext());
            }
            assertTrue(thrown[0] > 30, () -> thrown[0] + " failures");
        });
    }

    @Test
    void aScopeWhoseArraysCannotComeBackSaysSoAndIsClosed() {
        assumeSimulator();
        int[] a = new int[100];
        Runnable launch = () -> PTX.forEach(100, i -> a[i] += 1);
        Resident scope = Sunda.resident(a);
        launch.run();
        Simulator.watch(4);
        assertContains("cuMemcpyDtoHAsync_v2 failed", assertThrows(OffloadException.class, scope::close).getMessage());
        Simulator.watch(0);
        scope.close();
        launch.run();
        assertEquals(1, a[99]);
    }

    static void twice(int[] values, @Warp int i) {
        values[i] *= 2;
    }

    @Test
    void aMethodOfTheBackEndSeesCurrentDataAndLaterLaunchesSeeItsStores() throws Exception {
        PtxBackend backend = PtxBackend.instance();
        Method twice = ResidentLifeTest.class.getDeclaredMethod("twice", int[].class, int.class);
        int[] a = new int[100];
        Runnable launch = () -> PTX.forEach(100, i -> a[i] += i);
        try (Resident scope = Sunda.resident(a)) {
            launch.run();
            backend.installKernel(backend.compileKernel(twice, true)).executeParallel(100, 1, 1, a);
            launch.run();
            assertEquals(198, a[99], "the array is on the card again");
        }
        assertEquals(297, a[99]);
    }

    static final class FillsTheCard {
        public static void main(String[] arguments) {
            int[] a = new int[1_000_000], b = new int[1_000_000], plain = new int[1_500_000];
            byte[] tooLargeWithMarks = new byte[5_000_000], tooLarge = new byte[9_000_000];
            try (Resident scope = Sunda.resident(a, b, tooLargeWithMarks, tooLarge)) {
                for (int[] array : List.of(a, b, a, plain, a)) {
                    Sunda.forEach(10, i -> array[i] += i);
                }
                for (byte[] array : List.of(tooLargeWithMarks, tooLarge)) {
                    try {
                        Sunda.forEach(10, i -> array[i] += i + array[i * i + 10]);
                    } catch (OffloadException failure) {
                        System.out.println("failure=" + failure.getMessage());
                    }
                }
            }
            System.out.println("values=" + List.of(a[9], b[9], plain[9], tooLargeWithMarks[9], tooLarge[9]));
        }
    }

    @Test
    void aScopeNeverMakesALaunchRunOutOfMemory() throws Exception {
        Map<String, String> small = Map.of("SUNDA_SIM_MEMORY", String.valueOf(8 << 20));
        Simulated run = Simulated.run(scratch, FillsTheCard.class, small).assertClean();
        assertEquals("[27, 9, 9, 9, 0]", run.fact("values"));
        assertContains("CUDA_ERROR_OUT_OF_MEMORY (2), for 9000000", run.fact("failure"));
    }

    static final class Endings {
        public static void main(String[] arguments) throws InterruptedException {
            for (int round = 0; round < 20; round++) {
                int[][] rows = new int[50][1000];
                try (Resident scope = Sunda.resident((Object) rows)) {
                    Sunda.forEach(50, i -> rows[i][i]++);
                }
            }
            int[] forgotten = new int[100], open = new int[100];
            WeakReference<int[]> beside = forget(forgotten);
            while (!beside.refersTo(null)) {
                System.gc();
                Thread.sleep(5);
            }
            System.out.println("forgotten=" + forgotten[99]);
            try (Resident scope = Sunda.resident(open)) {
                count(open);
                PtxBackend.destroyContext();
            }
            System.out.println("open=" + open[99]);
        }

        private static WeakReference<int[]> forget(int[] array) {
            int[] beside = new int[1];
            Sunda.resident(array, beside);
            count(array);
            return new WeakReference<>(beside);
        }

        private static void count(int[] array) {
            Sunda.forEach(array.length, i -> array[i] = i);
        }
    }

    @Test
    void arraysComeBackFromAForgottenScopeAndBeforeTheContextGoesAndNothingPilesUp() throws Exception {
        Simulated run = Simulated.run(scratch, Endings.class, Map.of()).assertClean();
        assertEquals("99 99", run.fact("forgotten") + " " + run.fact("open"));
        assertTrue(run.calls().get("cuMemAlloc_v2") < 8, run.calls()::toString);
    }

    static final class OpenAtExit {
        private static final int[] VALUES = new int[100];
        private static final Resident SCOPE = Sunda.resident(VALUES);

        public static void main(String[] arguments) {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                SCOPE.close();
                System.out.println("last=" + VALUES[99]);
            }));
            // The card is first opened while an item runs on the JVM.
            System.setProperty("sunda.device", "jvm");
            Sunda.forEach(1, item -> {
                System.setProperty("sunda.device", "ptx");
                count();
                VALUES[99] *= 2;
            });
            long before = Counters.snapshot()[BYTES_TO_HOST];
            count();
            System.out.println("down=" + (Counters.snapshot()[BYTES_TO_HOST] - before));
        }

        private static void count() {
            Sunda.forEach(100, i -> VALUES[i] += i);
        }
    }

    @Test
    void aScopeMayOpenBeforeTheCardAndCloseInAShutdownHook() throws Exception {
        Simulated run = Simulated.run(scratch, OpenAtExit.class, Map.of()).assertClean();
        assertEquals("297 0", run.fact("last") + " " + run.fact("down"));
    }

    static final class OnTheJvm {
        public static void main(String[] arguments) {
            int[] a = new int[100];
            try (Resident scope = Sunda.resident(List.of(a), ByteBuffer.allocateDirect(8))) {
                Sunda.forEach(100, i -> a[i] = i);
                scope.fetch(a);
                scope.update();
            }
            System.out.println("last=" + a[99]);
        }
    }

    @Test
    void aScopeNeedsNoDriverOnOtherDevicesNorEvenTheNativeLibrary() throws Exception {
        for (String device : List.of("jvm", "cpu")) {
            Simulated run = Simulated.run(scratch, OnTheJvm.class, Map.of(), "-Dsunda.device=" + device);
            assertEquals("99", run.fact("last"));
            assertEquals(Map.of(), run.report());
        }
        String nowhere = Files.createFile(scratch.resolve("file")).resolve("folder").toString();
        Simulated run = Simulated.run(scratch, OnTheJvm.class, Map.of("XDG_CACHE_HOME", nowhere),
                "-Dsunda.strict=false", "-Djava.library.path=" + nowhere, "-Djava.io.tmpdir=" + nowhere);
        assertContains("cannot load the native library", run.jvm().log().toString());
        assertEquals("99", run.fact("last"));
        assertEquals(Map.of(), run.report());
    }
}
