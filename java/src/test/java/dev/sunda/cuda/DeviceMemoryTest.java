package dev.sunda.cuda;

import static dev.sunda.cuda.Simulated.assertContains;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.sunda.OffloadException;
import dev.sunda.Resident;
import dev.sunda.Sunda;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Arrays that fill a card, or are too large for it, or for 32 bits. */
@Tag("ptx-only")
class DeviceMemoryTest {
    @TempDir
    Path scratch;

    static final class Grows {
        public static void main(String[] arguments) {
            for (int mebibytes : new int[] {12, 60, 70, 1}) {
                byte[] out = new byte[mebibytes << 20];
                try {
                    Sunda.forEach(10, i -> out[i] = (byte) (7 + out[i * i + 10]));
                } catch (OffloadException failure) {
                    System.out.println("failure=" + failure.getMessage());
                }
                System.out.println(mebibytes + "=" + out[9]);
            }
        }
    }

    @Test
    void thePoolGivesWayAndThenALaunchThrowsWithItsArraysUntouched() throws Exception {
        Map<String, String> small = Map.of("SUNDA_SIM_MEMORY", String.valueOf(64 << 20));
        Simulated run = Simulated.run(scratch, Grows.class, small, "-Dsunda.strict=false").assertClean();
        assertEquals("7 7 0 7", String.join(" ", run.fact("12"), run.fact("60"), run.fact("70"), run.fact("1")));
        assertContains("cuMemAlloc_v2 failed with CUDA_ERROR_OUT_OF_MEMORY (2), for 73400320", run.fact("failure"));
    }

    @Test
    void whatTheDriverFailedToFreeIsNotFreedAgainAtTeardown() throws Exception {
        Map<String, String> failing =
                Map.of("SUNDA_SIM_MEMORY", String.valueOf(64 << 20), "SUNDA_SIM_FAIL", "cuMemFree_v2:1");
        Simulated run = Simulated.run(scratch, Grows.class, failing).assertClean();
        assertContains("cuMemFree_v2 failed", run.jvm().log().toString());
    }

    static final class Streams {
        private static final int N = 600_000;

        public static void main(String[] arguments) {
            long[] in = new long[2 * N], out = new long[N], table = {3, 5, 7, 11};
            Arrays.setAll(in, k -> k * 31L);
            Sunda.forEach(N - 1, i -> out[N - 1 - i] += in[2 * i] * in[2 * i + 3] + table[i & 3]);
            System.out.println("map=" + Arrays.hashCode(out));
            System.out.println("sum=" + Sunda.reduceDouble(2 * N, 0, i -> 1.0 / (in[i] + 1), Double::sum));
            try {
                Sunda.forEach(N, i -> out[i] = in[2 * i] / (i - 500_000));
            } catch (ArithmeticException thrown) {
                System.out.println("below=" + Arrays.hashCode(Arrays.copyOf(out, 500_001)));
            }
        }
    }

    @Test
    void stridedArraysStreamThroughACardThatIsTooSmallForThem() throws Exception {
        Simulated run = Simulated.run(scratch, Streams.class, Map.of("SUNDA_SIM_MEMORY", String.valueOf(3 << 20)));
        Simulated expected = Simulated.run(scratch, Streams.class, Map.of(), "-Dsunda.device=jvm");
        for (String fact : new String[] {"map", "sum", "below"}) {
            assertEquals(expected.fact(fact), run.assertClean().fact(fact), fact);
        }
    }

    static final class KeepsWeights {
        @SuppressWarnings("try")
        public static void main(String[] arguments) {
            byte[] weights = new byte[7_600_000];
            int[] out = new int[100];
            weights[49] = 2;
            try (Resident scope = Sunda.resident(weights, out)) {
                for (int step = 0; step < 5; step++) Sunda.forEach(100, i -> out[i] += weights[i * i]);
            }
            System.out.println("out=" + out[7]);
        }
    }

    @Test
    void residentDataThatIsOnlyReadTakesItsOwnSize() throws Exception {
        Simulated run = Simulated.run(scratch, KeepsWeights.class, Map.of("SUNDA_SIM_MEMORY", "7700000")).assertClean();
        assertEquals("10", run.fact("out"));
        assertEquals(7_600_400, run.report().get("bytes_to_device"), 100);
    }

    static final class TwoKernels {
        public static void main(String[] arguments) {
            int[] out = new int[200];
            Sunda.forEach(100, i -> out[2 * i] += i);
            Sunda.forEach(100, i -> out[2 * i] *= 2);
            System.out.println("last=" + out[198]);
        }
    }

    @ParameterizedTest
    @CsvSource({"cuModuleLoadDataEx, 2, 2", "cuModuleGetFunction, 2, 2", "cuModuleLoadDataEx, 3, 1"})
    void thePoolGivesWayToAModuleThatFindsTheCardFull(String symbol, int call, long allocations) throws Exception {
        Map<String, String> full = Map.of("SUNDA_SIM_FAIL", symbol + ":" + call + ":2");
        Simulated run = Simulated.run(scratch, TwoKernels.class, full).assertClean();
        assertEquals("198", run.fact("last"));
        assertEquals(allocations, run.calls().get("cuMemAlloc_v2"), "the kernels share a block unless it was freed");
    }

    static final class Huge {
        private static final int LENGTH = (1 << 28) + 1000;

        public static void main(String[] arguments) {
            long[] huge = new long[LENGTH], out = new long[3];
            huge[LENGTH - 1] = 5;
            Sunda.forEach(3, i -> huge[i + (LENGTH - 3)] += 10 + i);
            Sunda.forEach(3, i -> {
                out[i] = huge[LENGTH - 1 - (i * i + 1) / 2];
                huge[LENGTH - 10 - i * i] = i + 1;
            });
            System.out.println("read=" + Arrays.toString(out));
            System.out.println("written=" + Arrays.toString(Arrays.copyOfRange(huge, LENGTH - 14, LENGTH - 9)));
            System.out.println("sum=" + Arrays.stream(huge).sum());
        }
    }

    @Test
    void anArrayOverTwoGibibytes() throws Exception {
        Map<String, String> large = Map.of("SUNDA_SIM_MEMORY", String.valueOf(16L << 30));
        Simulated run = Simulated.run(scratch, Huge.class, large, "-Xmx2400m", "-Xmn64m").assertClean();
        assertEquals("[17, 11, 10]", run.fact("read"));
        assertEquals("[3, 0, 0, 2, 1]", run.fact("written"));
        assertEquals("44", run.fact("sum"));
    }
}
