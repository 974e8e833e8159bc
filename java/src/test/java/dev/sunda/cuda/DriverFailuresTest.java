package dev.sunda.cuda;

import static dev.sunda.cuda.Simulated.assertContains;
import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.OffloadException;
import dev.sunda.Sunda;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntConsumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

/** Whichever call of the driver fails, the cause is named, no launch ends with a wrong answer, and nothing leaks. */
@Tag("ptx-only")
class DriverFailuresTest {
    /** The driver is asked these once, so their failure leaves the device absent. */
    private static final Set<String> PROBES = Set.of("cuInit", "cuDriverGetVersion", "cuDeviceGetCount", "cuDeviceGet",
            "cuDeviceGetName", "cuDeviceGetAttribute", "cuDeviceTotalMem_v2");

    @TempDir
    Path scratch;

    /** Between them its launches use every kind of step. One that fails is tried again. */
    static final class Launches {
        private static int right;

        public static void main(String[] arguments) {
            long[] table = new long[600_000];
            Arrays.setAll(table, k -> k * 31L);
            // More than a staging buffer goes up, so there are several steps. Marks come back before elements.
            launch(100, 100_000, out -> i -> out[(int) table[i] * 7] += (int) table[table.length - 1 - i * i]);
            // Three of the simulator's waves, and so three chunks, with copies of their own.
            launch(20_000, 20_000, out -> i -> out[i] += (int) table[i]);
            launch(100, 100, out -> i -> {
                try {
                    out[i] += 100 / (i - 50);
                } catch (ArithmeticException zero) {
                    out[i] = -1;
                }
            });
            System.out.println("right=" + right);
        }

        private static void launch(int items, int length, Function<int[], IntConsumer> body) {
            int[] expected = new int[length];
            for (int item = 0; item < items; item++) body.apply(expected).accept(item);
            for (int attempt = 0; attempt < 2; attempt++) {
                int[] actual = new int[length];
                try {
                    Sunda.forEach(items, body.apply(actual));
                } catch (OffloadException failure) {
                    System.out.println("failure=" + failure.getMessage());
                    continue;
                }
                if (!Arrays.equals(expected, actual)) throw new AssertionError("a wrong answer, with no exception");
                right++;
                return;
            }
        }
    }

    @Test
    void eachCallFailsInTurn() throws Exception {
        Simulated healthy = Simulated.run(scratch, Launches.class, Map.of()).assertClean();
        assertEquals("3", healthy.fact("right"));
        assertNull(healthy.fact("failure"));
        assertTrue(healthy.calls().keySet().containsAll(List.of("cuStreamWaitEvent", "cuMemsetD8Async")));

        record Call(String symbol, long number) {}
        List<Call> calls = healthy.calls().entrySet().stream()
                .flatMap(each -> LongStream.rangeClosed(1, each.getValue()).mapToObj(n -> new Call(each.getKey(), n)))
                .toList();
        assertAll(calls.parallelStream().<Executable>map(call -> {
            try {
                check(call.symbol(), call.number());
                return () -> {};
            } catch (Exception | AssertionError e) {
                return () -> {
                    throw new AssertionError(call + ": " + e.getMessage(), e);
                };
            }
        }).toList());
    }

    private void check(String symbol, long number) throws Exception {
        Simulated run = Simulated.run(scratch, Launches.class, Map.of("SUNDA_SIM_FAIL", symbol + ":" + number));
        assertEquals(PROBES.contains(symbol) ? "0" : "3", run.fact("right"));
        assertEquals(List.of(), run.violations());
        if (run.fact("failure") != null) {
            assertContains(symbol + " failed with CUDA_ERROR_", run.fact("failure"));
            assertEquals(List.of(), run.jvm().log());
            run.assertClean();
        } else {
            // A call that only gives something back has no launch to fail, and what it was to free may stay.
            assertTrue(symbol.matches(".*(Free|Destroy|Unload|Release|CtxPop|CtxPush).*"), "nothing was thrown");
            assertContains(symbol + " failed with CUDA_ERROR_", run.jvm().log().toString());
        }
    }

    @Test
    void aLaunchThatHasBegunThrowsOutsideStrictModeToo() throws Exception {
        Map<String, String> failing = Map.of("SUNDA_SIM_FAIL", "cuLaunchKernel:1:719");
        Simulated run = Simulated.run(scratch, Launches.class, failing, "-Dsunda.strict=false").assertClean();
        assertEquals("cuLaunchKernel failed with CUDA_ERROR_LAUNCH_FAILED (719)", run.fact("failure"));
    }

    @Test
    void aModuleThatDoesNotLoadLeavesItsLaunchToTheJvmOutsideStrictMode() throws Exception {
        Map<String, String> failing = Map.of("SUNDA_SIM_FAIL", "cuModuleLoadDataEx:1:218");
        Simulated run = Simulated.run(scratch, Launches.class, failing, "-Dsunda.strict=false").assertClean();
        assertNull(run.fact("failure"));
        assertEquals("3", run.fact("right"));
        assertEquals(1, run.jvm().log().size(), run.jvm().log()::toString);
        assertContains("runs on the JVM, because the device failed: cuModuleLoadDataEx", run.jvm().log().get(0));
    }

    @Test
    void aTimerThatFails() throws Exception {
        Map<String, String> failing =
                Map.of("SUNDA_SIM_FAIL", "cuEventElapsedTime_v2:1", "SUNDA_LOG", "sunda::timing=debug");
        Simulated run = Simulated.run(scratch, Launches.class, failing).assertClean();
        assertContains("cuEventElapsedTime_v2 failed", run.fact("failure"));
        assertEquals("3", run.fact("right"));
    }
}
