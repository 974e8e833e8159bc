package dev.sunda.cuda;

import static dev.sunda.cuda.Simulated.assertContains;
import static dev.sunda.cuda.Traffic.PTX;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.OffloadException;
import dev.sunda.Resident;
import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.Simulator;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Launches that return without waiting. The simulator runs none of them until something does wait. */
@SuppressWarnings("try")
@Tag("ptx-only")
class InFlightTest {
    private static final int N = 1000, LAUNCHES = 200;

    @TempDir
    Path scratch;

    /** Returns how often the program waits, after comparing its result with the JVM's. */
    private static long waitsOf(Supplier<int[]> program) {
        int[][] results = new int[2][];
        Device.JVM.select(true, () -> results[0] = program.get());
        long waits = Traffic.of(() -> results[1] = program.get()).waits();
        assertArrayEquals(results[0], results[1]);
        return waits;
    }

    private static int[] steps(int launches) {
        int[] a = new int[N], b = new int[N];
        try (Resident scope = Sunda.resident(a, b)) {
            for (int done = 0; done < launches; done += 2) {
                int step = done;
                Sunda.forEach(N - 2, i -> b[i + 1] = 3 * a[i] + a[i + 2] + step);
                Sunda.forEach(N, i -> {
                    if (b[i] % 3 != 0) a[i] = b[i] ^ i;
                });
            }
        }
        return a;
    }

    @Test
    void twoHundredResidentLaunchesWaitOnce() {
        assertEquals(1, waitsOf(() -> steps(LAUNCHES)));
    }

    @Test
    void theHostGetsOnlySoFarAhead() {
        assertEquals(2, waitsOf(() -> steps(1100)));
    }

    @Test
    void productsAndNestedReductionsDoNotWaitEither() {
        int side = 32;
        assertEquals(1, waitsOf(() -> {
            int[] a = new int[side * side], b = new int[side * side], sums = new int[side];
            Arrays.setAll(a, k -> k * k);
            try (Resident scope = Sunda.resident(a, b, sums)) {
                for (int round = 0; round < 3; round++) {
                    Sunda.forEach(side, side, (x, y) -> {
                        int sum = sums[y];
                        for (int k = 0; k < side; k++) sum += a[y * side + k] * a[k * side + x];
                        b[y * side + x] = sum;
                    });
                    Sunda.forEach(side, y -> sums[y] = Sunda.reduceInt(side, 0, x -> b[y * side + x], Integer::sum));
                }
            }
            return sums;
        }));
    }

    /** Java changes both inputs as soon as each launch has returned. */
    private static int[] withInputs(int launches, int length) {
        int[] sums = new int[N], plain = new int[length], updated = new int[N];
        try (Resident scope = Sunda.resident(sums, updated)) {
            for (int step = 0; step < launches; step++) {
                Arrays.fill(plain, step);
                Arrays.fill(updated, step * step);
                scope.update(updated);
                Sunda.forEach(N, i -> sums[i] = 31 * sums[i] + plain[i * i & length - 1] + updated[i]);
            }
            Arrays.fill(plain, -1);
        }
        return sums;
    }

    @Test
    void otherInputsAreCopiedBeforeALaunchReturns() {
        assertEquals(1, waitsOf(() -> withInputs(LAUNCHES, 1 << 10)));
        long waits = waitsOf(() -> withInputs(LAUNCHES, 1 << 16));
        assertTrue(waits > 1 && waits <= 20, "the staging buffer fills up, for " + waits + " waits");
    }

    @Test
    void aLaunchWithLargeInputsWaitsForThoseAndNotForItsKernel() {
        waitsOf(() -> withInputs(3, 1 << 21));
        int[] sums = new int[N], plain = new int[1 << 21];
        try (Resident scope = Sunda.resident(sums)) {
            assertEquals(3, Traffic.of(() -> Sunda.forEach(N, i -> sums[i] = plain[i * i & plain.length - 1])).waits());
            assertEquals(1, Traffic.of(scope::fetch).waits());
        }
    }

    @Test
    void aLaunchThatMayThrowSeesTheEarlierOnesAndThrowsAtOnce() {
        int[] a = new int[N], quotients = new int[N], seen = new int[N];
        PTX.select(true, () -> {
            try (Resident scope = Sunda.resident(a, quotients)) {
                Sunda.forEach(N, i -> a[i] = i - 500);
                assertThrows(ArithmeticException.class, () -> Sunda.forEach(N, i -> quotients[i] = 1000 / a[i]));
                Sunda.forEach(N, i -> a[i] += quotients[i]);
                Sunda.forEach(N, i -> seen[i] = a[i]);
                assertEquals(List.of(-502, -1001, 0), List.of(seen[0], seen[499], seen[500]));
            }
        });
    }

    @Test
    void threadsShareTheStreamAndItsWorkspace() {
        int[][] expected = {null};
        Device.JVM.select(true, () -> expected[0] = withInputs(40, 1 << 15));
        PTX.select(true, () -> {
            Executor ownThread = task -> new Thread(task).start();
            Stream.generate(() -> CompletableFuture.supplyAsync(() -> withInputs(40, 1 << 15), ownThread))
                    .limit(4).toList().forEach(result -> assertArrayEquals(expected[0], result.join()));
        });
    }

    /** The calls of a fetch: the context, the event, the queue's wait for it, the copy, and the host's wait. */
    private static final int WAIT_OF_A_FETCH = 5;

    @Test
    void theNextCallThatWaitsNamesTheLaunchesAndLosesNoStore() {
        Traffic.assumeSimulator();
        int[] a = new int[N];
        PTX.select(true, () -> {
            try (Resident scope = Sunda.resident(a)) {
                int line = new Throwable().getStackTrace()[0].getLineNumber();
                Sunda.forEach(N, i -> a[i] += i);
                Sunda.forEach(N, i -> a[i] *= 2);
                Simulator.watch(WAIT_OF_A_FETCH);
                String message = assertThrows(OffloadException.class, scope::fetch).getMessage();
                Simulator.watch(0);
                assertContains("cuStreamSynchronize failed with CUDA_ERROR_UNKNOWN (999), after 2 launches", message);
                assertContains("(InFlightTest.java:" + (line + 1) + "), ", message);
                assertContains("(InFlightTest.java:" + (line + 2) + ")", message);
            }
        });
        assertEquals(2 * (N - 1), a[N - 1]);
    }

    @Test
    void closingWaitsEvenIfNothingComesBack() {
        int[] a = new int[N];
        Traffic traffic = Traffic.of(() -> {
            try (Resident scope = Sunda.resident(a)) {
                Sunda.forEach(N, i -> a[i] = i);
                scope.update();
            }
        });
        assertEquals(new Traffic(0, 0, 1), traffic);
    }

    static final class ExitsWithLaunchesInFlight {
        private static final long[] VALUES = {Long.getLong("first")};
        private static final Resident SCOPE = Sunda.resident(VALUES);

        public static void main(String[] arguments) {
            long[] values = VALUES;
            Sunda.forEach(1, i -> {
                while (values[i] != 0) values[i] += 2;
            });
            System.out.println("returned=" + (SCOPE != null));
        }
    }

    @Test
    void teardownWaitsForThemButNotForEver() throws Exception {
        Simulated.run(scratch, ExitsWithLaunchesInFlight.class, Map.of(), "-Dfirst=-1000").assertClean();
        Simulated endless = Simulated.run(scratch, ExitsWithLaunchesInFlight.class, Map.of(), "-Dfirst=1");
        assertEquals("true", endless.fact("returned"));
        assertContains("a launch is still running after 1s", endless.jvm().log().toString());
        assertEquals(List.of(), endless.violations());
        assertNull(endless.calls().get("cuMemFree_v2"));
    }
}
