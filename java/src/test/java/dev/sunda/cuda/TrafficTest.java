package dev.sunda.cuda;

import static dev.sunda.internal.Native.BYTES_TO_DEVICE;
import static dev.sunda.internal.Native.BYTES_TO_HOST;
import static dev.sunda.internal.Native.KERNEL_NANOS;
import static dev.sunda.cuda.Simulated.assertContains;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.Sunda;
import dev.sunda.internal.report.Counters;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What launches ask of the driver: bytes, calls and cards. */
@Tag("ptx-only")
class TrafficTest {
    private static final int N = 1_200_000;
    /** Room for tables, exit counts, and the gaps that join neighbouring copies. */
    private static final int SLACK = 40_000;

    @TempDir
    Path scratch;

    static final class Copies {
        public static void main(String[] arguments) {
            int[] x = new int[N], y = new int[N], out = new int[N];
            measure("writeOnly", N, i -> out[i] = i);
            measure("stencil", N - 2, i -> out[i + 1] = x[i] + x[i + 1] + x[i + 2]);
            measure("inPlace", N, i -> y[i] += x[i]);
            measure("window", 1000, i -> out[i + 70_000] = x[i + 500_000]);
            measureCapturedOffsets(x, out, 500_000, 700, Integer.MAX_VALUE);
            measure("guarded", 2000, i -> out[i] = i < 1000 ? x[i + (N - 1000)] : x.length);
            measure("gather", 1000, i -> out[i] = x[i * i]);
            int[] alias = x;
            measure("aliases", 1000, i -> out[i] = x[i * i] + alias[i * i + 1]);
            measure("scatter", 100, i -> out[i * i] = i);
            measure("temporaries", 100_000, i -> {
                int[] row = new int[2 + i % 7];
                for (int k = 0; k < row.length; k++) row[k] = x[k * k] + k;
                out[i] = row[i % row.length];
            });
            measure("argmin", () -> Sunda.reduceInt(300_000, 0, i -> i, (a, b) -> x[b] < x[a] ? b : a));
            System.out.println("up=" + Counters.snapshot()[BYTES_TO_DEVICE]);
            System.out.println("down=" + Counters.snapshot()[BYTES_TO_HOST]);
        }

        private static void measureCapturedOffsets(int[] x, int[] out, int start, int row, int huge) {
            measure("start", 1000, i -> out[start + i] = x[start + 2 * i + 1]);
            measure("row", 1000, i -> out[out.length - 1 - i] = x[row * row + i]);
            measure("wrapped", 1000, i -> out[i] = x[huge + i + huge + start]);
        }

        private static void measure(String name, int items, IntConsumer body) {
            measure(name, () -> Sunda.forEach(items, body));
        }

        private static void measure(String name, Runnable job) {
            long[] before = Counters.snapshot();
            job.run();
            System.out.println(name + ".up=" + (Counters.snapshot()[BYTES_TO_DEVICE] - before[BYTES_TO_DEVICE]));
            System.out.println(name + ".down=" + (Counters.snapshot()[BYTES_TO_HOST] - before[BYTES_TO_HOST]));
        }
    }

    private static void assertCopied(Simulated run, String name, long up, long down) {
        Map.of(".up", up, ".down", down).forEach((way, needed) -> {
            long copied = Long.parseLong(run.fact(name + way));
            assertTrue(copied >= needed && copied <= needed + SLACK, name + way + ": " + copied + " for " + needed);
        });
    }

    @Test
    void onlyWhatIsReadGoesUpAndOnlyWhatIsWrittenComesBack() throws Exception {
        Simulated run = Simulated.run(scratch, Copies.class, Map.of()).assertClean();
        assertEquals(run.report().get("bytes_to_device"), Long.valueOf(run.fact("up")));
        assertEquals(run.report().get("bytes_to_host"), Long.valueOf(run.fact("down")));
        assertCopied(run, "writeOnly", 0, 4 * N);
        assertCopied(run, "stencil", 4 * N, 4 * (N - 2));
        assertCopied(run, "inPlace", 8 * N, 4 * N);
        assertCopied(run, "window", 4000, 4000);
        assertCopied(run, "start", 4 * 1999, 4000);
        assertCopied(run, "row", 4000, 4000);
        assertCopied(run, "wrapped", 4000, 4000);
        assertCopied(run, "guarded", 4000, 8000);
        assertCopied(run, "gather", 4 * N, 4000);
        assertCopied(run, "aliases", 4 * N, 4000);
        assertCopied(run, "scatter", 0, N + 4 * 99 * 99);
        assertTrue(Long.parseLong(run.fact("temporaries.up")) < 4 * N + SLACK, "x goes up once, and the heap never");
        assertTrue(Long.parseLong(run.fact("temporaries.down")) < 4 * 100_000 + SLACK, "the heap's megabytes stay on the card");
        assertTrue(Long.parseLong(run.fact("argmin.up")) < 4 * N + SLACK, "x goes up once for five launches");
        assertEquals(3, run.calls().get("cuStreamCreate"), "large launches overlap their steps on three streams");
    }

    static final class SparseStores {
        public static void main(String[] arguments) {
            int[] in = new int[2_000_000], out = new int[2_000_000];
            Arrays.setAll(in, k -> k);
            Sunda.forEach(400, i -> out[(i ^ 1) * 5000] = in[i] + in[i + 700_000] + in[i + 1_400_000]);
            System.out.println("sum=" + Arrays.stream(out).asLongStream().sum() + " " + out[398 * 5000]);
        }
    }

    @Test
    void piecesOfAnArrayShareAPinWhichUnderCheckedJniIsACopyOfItAll() throws Exception {
        Map<String, String> logging = Map.of("SUNDA_LOG", "sunda::timing=debug");
        Simulated run = Simulated.run(scratch, SparseStores.class, logging, "-Xcheck:jni").assertClean();
        assertEquals((400 * 2_100_000L + 3 * 399 * 200) + " " + (2_100_000 + 3 * 399), run.fact("sum"));
        assertTrue(run.calls().get("cuMemcpyDtoHAsync_v2") > 400, "the stores are too far apart to share a copy");
        assertContains(" pins=2 ", run.jvm().log().toString());
    }

    static final class Repeats {
        public static void main(String[] arguments) {
            float[] x = new float[1000], y = new float[1000], out = new float[1000];
            int[][] rows = new int[1000][8];
            for (int round = Integer.getInteger("rounds"); round > 0; round--) {
                Sunda.forEach(1000, i -> out[i] = 2 * x[i] + y[i]);
                Sunda.forEach(1000, i -> rows[i][i % 8]++);
            }
        }
    }

    @Test
    void aSmallLaunchIsOneKernelAndOneWaitWithAtMostOneCopyEachWay() throws Exception {
        Map<String, Long> few = Simulated.run(scratch, Repeats.class, Map.of(), "-Drounds=1").calls();
        Map<String, Long> more = Simulated.run(scratch, Repeats.class, Map.of(), "-Drounds=6").assertClean().calls();
        List.of("cuCtxPushCurrent_v2", "cuLaunchKernel", "cuStreamSynchronize", "cuCtxPopCurrent_v2")
                .forEach(ofBoth -> few.merge(ofBoth, 10L, Long::sum));
        List.of("cuMemcpyHtoDAsync_v2", "cuMemcpyDtoHAsync_v2").forEach(ofRows -> few.merge(ofRows, 5L, Long::sum));
        assertEquals(few, more);
    }

    static final class InitialisesAClass {
        static final class Late {
            static final int[] STEP = {3};
        }

        public static void main(String[] arguments) {
            int[] out = new int[20_000];
            Sunda.forEach(out.length, i -> out[i] += i % 2 == 0 || i >= 10_000 ? Late.STEP[0] : 3);
            System.out.println("values=" + Arrays.toString(Arrays.stream(out).distinct().toArray()));
            System.out.println("handedBack=" + Sunda.statistics().itemsHandedBack());
        }
    }

    @Test
    void scatteredItemsThatWaitedForAClassDoNotGetAKernelEach() throws Exception {
        Simulated run = Simulated.run(scratch, InitialisesAClass.class, Map.of()).assertClean();
        assertEquals("[3]", run.fact("values"));
        assertTrue(run.report().get("launches") < 300, run.report()::toString);
        assertTrue(Integer.parseInt(run.fact("handedBack")) < 5000, "the long run returns to the card");
    }

    static final class OnEachCard {
        public static void main(String[] arguments) {
            int[] out = new int[100];
            for (String device : List.of("ptx:2", "ptx", "auto", "ptx:2")) {
                System.setProperty("sunda.device", device);
                Sunda.forEach(out.length, i -> out[i] += i);
            }
            System.out.println("last=" + out[99]);
            System.out.println("ptx=" + Sunda.statistics().launches("ptx") + " " + Sunda.statistics().items("ptx"));
            System.out.println("isTimed=" + (Counters.snapshot()[KERNEL_NANOS] > 0));
        }
    }

    @Test
    void launchesGoToTheCardThatIsNamedAndLogTheirCosts() throws Exception {
        Map<String, String> environment = Map.of("SUNDA_SIM_CARDS", "3", "SUNDA_LOG", "sunda::timing=debug");
        Simulated run = Simulated.run(scratch, OnEachCard.class, environment).assertClean();
        assertEquals("396", run.fact("last"));
        assertEquals("3 300", run.fact("ptx"));
        assertEquals("true", run.fact("isTimed"));
        assertEquals(2, run.calls().get("cuDevicePrimaryCtxRetain"));
        assertEquals(2, run.calls().get("cuModuleLoadDataEx"));
        String line = ".* launch on (ptx:\\d): kernel_ns=\\d+ copy_ns=\\d+ bytes_to_device=400 bytes_to_host=400 .*";
        assertEquals(
                List.of("ptx:2", "ptx:0", "ptx:2"),
                run.jvm().log().stream().map(each -> each.replaceAll(line, "$1")).toList());
    }
}
