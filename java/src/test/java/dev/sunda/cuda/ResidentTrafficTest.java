package dev.sunda.cuda;

import static dev.sunda.internal.Native.BYTES_TO_DEVICE;
import static dev.sunda.internal.Native.BYTES_TO_HOST;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.Resident;
import dev.sunda.Sunda;
import dev.sunda.internal.report.Counters;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What resident arrays ask of the driver. */
@SuppressWarnings("try")
@Tag("ptx-only")
class ResidentTrafficTest {
    private static final int WIDTH = 64, HEIGHT = 48, N = WIDTH * HEIGHT, STEPS = 100, BYTES = 4 * N;
    /** The count of exits, each way, for a kernel that can exit. */
    private static final int PER_STEP = 8;
    /** The tables that lead to a row, which go up twice for each direction of the steps. */
    private static final int PER_ROW = 130;

    @TempDir
    Path scratch;

    static final class Stencils {
        public static void main(String[] arguments) {
            measure("exact", () -> line(N), (from, to) ->
                    Sunda.forEach(N - 2, i -> to[i + 1] = (from[i] + from[i + 2]) / 2));
            measure("clamped", () -> line(N), (from, to) ->
                    Sunda.forEach(N, i -> to[i] = (from[Math.max(i - 1, 0)] + from[Math.min(i + 1, N - 1)]) / 2));
            measure("marked", () -> line(N), (from, to) -> Sunda.forEach(N, i -> {
                if (i > 0 && i < N - 1) to[i] = (from[i - 1] + from[i + 1]) / 2;
            }));
            measure("grid", () -> line(N), (from, to) -> Sunda.forEach(WIDTH, HEIGHT, (x, y) -> {
                int at = y * WIDTH + x;
                boolean isEdge = x == 0 || y == 0 || x == WIDTH - 1 || y == HEIGHT - 1;
                to[at] = isEdge ? from[at] : (from[at - 1] + from[at + 1] + from[at - WIDTH] + from[at + WIDTH]) / 4;
            }));
            measure("rows", Stencils::rows, (from, to) -> Sunda.forEach(WIDTH - 2, HEIGHT - 2, (x, y) ->
                    to[y + 1][x + 1] = from[y + 1][x] - from[y + 1][x + 2] + from[y][x + 1] - from[y + 2][x + 1]));
            System.out.println("up=" + Counters.snapshot()[BYTES_TO_DEVICE]);
            System.out.println("down=" + Counters.snapshot()[BYTES_TO_HOST]);
        }

        private static float[] line(int length) {
            float[] line = new float[length];
            for (int k = 0; k < length; k++) line[k] = k * k % 101;
            return line;
        }

        private static float[][] rows() {
            float[][] rows = new float[HEIGHT][];
            Arrays.setAll(rows, y -> line(WIDTH));
            return rows;
        }

        private static <T> void measure(String name, Supplier<T> start, BiConsumer<T, T> step) {
            long[] before = Counters.snapshot();
            Object[] found = run("ptx", start.get(), start.get(), step);
            System.out.println(name + ".up=" + (Counters.snapshot()[BYTES_TO_DEVICE] - before[BYTES_TO_DEVICE]));
            System.out.println(name + ".down=" + (Counters.snapshot()[BYTES_TO_HOST] - before[BYTES_TO_HOST]));
            System.out.println(name + "=" + Arrays.deepEquals(found, run("jvm", start.get(), start.get(), step)));
        }

        private static <T> Object[] run(String device, T a, T b, BiConsumer<T, T> step) {
            System.setProperty("sunda.device", device);
            try (Resident scope = Sunda.resident(a, b)) {
                for (int done = 0; done < STEPS; done += 2) {
                    step.accept(a, b);
                    step.accept(b, a);
                }
            }
            return new Object[] {a, b};
        }
    }

    private static void assertCopied(Simulated run, String name, long up, long down, long slack) {
        assertEquals("true", run.fact(name), name);
        Map.of(".up", up, ".down", down).forEach((way, needed) -> {
            long copied = Long.parseLong(run.fact(name + way));
            assertTrue(copied >= needed && copied <= needed + slack, name + way + ": " + copied + " for " + needed);
        });
    }

    @Test
    void aHundredStencilStepsCopyEachArrayOnceInAndOnceOut() throws Exception {
        Simulated run = Simulated.run(scratch, Stencils.class, Map.of()).assertClean();
        assertEquals(run.report().get("bytes_to_device"), Long.valueOf(run.fact("up")));
        assertEquals(run.report().get("bytes_to_host"), Long.valueOf(run.fact("down")));
        // What the first step overwrites for certain never goes up. Marks come back once, a byte for each element.
        assertCopied(run, "exact", BYTES + 8, 2 * (BYTES - 8), 0);
        assertCopied(run, "clamped", BYTES, 2 * BYTES, STEPS * PER_STEP);
        assertCopied(run, "marked", 2 * BYTES, 2 * (BYTES + N), STEPS * PER_STEP);
        assertCopied(run, "grid", 2 * BYTES, 2 * (BYTES + N), STEPS * PER_STEP);
        assertCopied(run, "rows", 2 * BYTES, 2 * (BYTES + N), STEPS * PER_STEP + 2 * HEIGHT * PER_ROW);
    }

    static final class Steps {
        public static void main(String[] arguments) {
            int[] a = new int[1_500_000], b = new int[1_500_000];
            try (Resident scope = Sunda.resident(a, b)) {
                for (int step = Integer.getInteger("steps"); step > 0; step--) {
                    Sunda.forEach(100, i -> a[i] += b[i] + 1);
                    // This one keeps a check, so the launcher must ask whether an item failed it.
                    Sunda.forEach(100, i -> {
                        if (i % 2 == 0) b[i] = a[i] % (b[i] + 7);
                    });
                }
            }
        }
    }

    @Test
    void aStepIsOneKernelHoweverLongItsArraysAndWaitsOnlyIfItsItemsMayFail() throws Exception {
        Simulated few = Simulated.run(scratch, Steps.class, Map.of(), "-Dsteps=1");
        Simulated more = Simulated.run(scratch, Steps.class, Map.of(), "-Dsteps=6").assertClean();
        Map<String, Long> expected = new HashMap<>(few.calls());
        List.of("cuCtxPushCurrent_v2", "cuLaunchKernel", "cuCtxPopCurrent_v2")
                .forEach(symbol -> expected.merge(symbol, 10L, Long::sum));
        List.of("cuMemcpyHtoDAsync_v2", "cuMemcpyDtoHAsync_v2", "cuEventRecord", "cuStreamWaitEvent",
                        "cuStreamSynchronize")
                .forEach(symbol -> expected.merge(symbol, 5L, Long::sum));
        assertEquals(expected, more.calls());
        for (String way : List.of("bytes_to_device", "bytes_to_host")) {
            assertEquals(few.report().get(way) + 5 * PER_STEP, more.report().get(way));
        }
    }

    static final class Requests {
        private static long[] last;

        public static void main(String[] arguments) {
            int[] table = new int[1000], out = new int[100];
            last = Counters.snapshot();
            Runnable launch = () -> Sunda.forEach(100, i -> out[i] += table[i] + 1);
            try (Resident scope = Sunda.resident(table, out, new long[5000])) {
                measure("open", () -> {});
                measure("first", launch);
                measure("fetch", scope::fetch);
                measure("again", scope::fetch);
                measure("inner", () -> {
                    try (Resident inner = Sunda.resident(out)) {
                        launch.run();
                    }
                });
                measure("outer", launch);
                scope.update(table);
                measure("update", launch);
                for (String device : List.of("jvm", "cpu", "ptx:1")) {
                    System.setProperty("sunda.device", device);
                    measure(device.replace(":", ""), launch);
                    System.setProperty("sunda.device", "ptx");
                    measure("after." + device.replace(":", ""), launch);
                }
            }
            measure("close", () -> {});
            System.out.println("out=" + out[99]);
        }

        private static void measure(String name, Runnable action) {
            action.run();
            long[] now = Counters.snapshot();
            long up = now[BYTES_TO_DEVICE] - last[BYTES_TO_DEVICE], down = now[BYTES_TO_HOST] - last[BYTES_TO_HOST];
            System.out.println(name + "=" + up + " " + down);
            last = now;
        }
    }

    @Test
    void eachRequestCopiesOnlyWhatItMust() throws Exception {
        Simulated run = Simulated.run(scratch, Requests.class, Map.of("SUNDA_SIM_CARDS", "2"), "-Xcheck:jni");
        Map<String, String> expected = Map.ofEntries(
                Map.entry("open", "0 0"), Map.entry("first", "4400 0"), Map.entry("fetch", "0 400"),
                Map.entry("again", "0 0"), Map.entry("inner", "0 400"), Map.entry("outer", "0 0"),
                Map.entry("update", "4000 0"), Map.entry("jvm", "0 400"), Map.entry("after.jvm", "4400 0"),
                Map.entry("cpu", "0 400"), Map.entry("after.cpu", "4400 0"), Map.entry("ptx1", "4400 400"),
                Map.entry("after.ptx1", "4400 400"), Map.entry("close", "0 400"), Map.entry("out", "10"));
        expected.forEach((name, bytes) -> assertEquals(bytes, run.fact(name), name));
        run.assertClean();
    }
}
