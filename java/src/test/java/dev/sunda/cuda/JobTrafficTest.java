package dev.sunda.cuda;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.sunda.OffloadException;
import dev.sunda.Resident;
import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.Simulator;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.DoubleSupplier;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What whole reductions and scans copy. */
@SuppressWarnings("try")
@Tag("ptx-only")
class JobTrafficTest {
    private static final int N = 300_000;
    /** For roots with their marks, counts of exits, and tables. */
    private static final int SLACK = 600;

    private static float[] values() {
        float[] values = new float[N];
        for (int k = 0; k < N; k++) values[k] = (k * 7919L % 10_007 - 5000) / 3f;
        return values;
    }

    private static Traffic trafficOf(DoubleSupplier reduction, double expected) {
        return Traffic.of(() -> assertEquals(expected, reduction.getAsDouble()));
    }

    private static double onJvm(DoubleSupplier reduction) {
        double[] result = {0};
        Device.JVM.select(true, () -> result[0] = reduction.getAsDouble());
        return result[0];
    }

    @Test
    void aReductionSendsItsArrayOnceAndOneValueComesBack() {
        float[] x = values();
        DoubleSupplier dot = () -> Sunda.reduceFloat(N, 0, i -> x[i] * x[i], Float::sum);
        DoubleSupplier argmin = () -> Sunda.reduceInt(N, 0, i -> i, (a, b) -> x[b] < x[a] ? b : a);
        double ofDot = onJvm(dot), ofArgmin = onJvm(argmin);
        trafficOf(dot, ofDot).assertAtMost(4 * N + SLACK, SLACK);
        trafficOf(argmin, ofArgmin).assertAtMost(4 * N + SLACK, SLACK);
        try (Resident scope = Sunda.resident(x)) {
            trafficOf(dot, ofDot);
            assertEquals(1, trafficOf(dot, ofDot).assertAtMost(SLACK, SLACK).waits());
            trafficOf(argmin, ofArgmin).assertAtMost(SLACK, SLACK);
        }
    }

    @Test
    void soDoesOneOfSeveralSections() {
        assumeFalse(Traffic.PTX.isTooSlowForHeavyCases(), "a simulator takes too long over 17 million items");
        DoubleSupplier sum = () -> Sunda.reduceFloat((1 << 24) + 70_000, 0, i -> i, Float::sum);
        trafficOf(sum, onJvm(sum)).assertAtMost(SLACK, SLACK);
    }

    @Test
    void anOperatorSeesWhatTheMapHasWritten() {
        for (int count : new int[] {3000, 20_000}) {
            int[] scores = new int[count];
            DoubleSupplier best = () -> Sunda.reduceInt(count, 0, i -> {
                scores[i] += i * 7919 % 1009;
                return i;
            }, (a, b) -> scores[b] > scores[a] ? b : a);
            double expected = onJvm(best);
            Arrays.fill(scores, 0);
            trafficOf(best, expected);
            assertEquals((count - 1) * 7919 % 1009, scores[count - 1]);
        }
    }

    @Test
    void aScanCopiesItsArrayOnceEachWayAndAResidentOneNotAtAll() {
        float[] expected = values(), x = values(), resident = values();
        Device.JVM.select(true, () -> Sunda.parallelPrefix(expected, Float::sum));
        Traffic.of(() -> Sunda.parallelPrefix(x, Float::sum)).assertAtMost(4 * N + SLACK, 5 * N + SLACK);
        assertArrayEquals(expected, x);
        try (Resident scope = Sunda.resident(resident)) {
            Traffic.of(() -> Sunda.forEach(N, i -> resident[i] *= 1));
            Traffic.of(() -> Sunda.parallelPrefix(resident, Float::sum)).assertAtMost(SLACK, SLACK);
        }
        assertArrayEquals(expected, resident);
    }

    @Test
    void whicheverCallFailsAJobThrowsOrIsRight() {
        Traffic.assumeSimulator();
        int count = 9000;
        int[] x = IntStream.range(0, count).map(k -> (k - 700) * (k - 700)).toArray();
        List<Runnable> jobs = List.of(
                () -> assertEquals(700, Sunda.reduceInt(count, 0, i -> i, (a, b) -> x[b] < x[a] ? b : a)),
                () -> assertEquals(x[count - 1], Sunda.reduceInt(count, 0, i -> x[i], Math::max)),
                () -> {
                    int[] ones = new int[600];
                    Arrays.fill(ones, 1);
                    Sunda.parallelPrefix(ones, Integer::sum);
                    assertArrayEquals(IntStream.rangeClosed(1, 600).toArray(), ones);
                });
        Traffic.PTX.select(true, () -> jobs.forEach(job -> {
            job.run();
            int calls = 0;
            for (boolean hasFailed = true; hasFailed; calls++) {
                Simulator.watch(calls + 1);
                try {
                    job.run();
                } catch (OffloadException failure) {
                    Simulated.assertContains(Simulator.failedCall() + " failed with", failure.getMessage());
                } finally {
                    hasFailed = Simulator.failedCall() != null;
                    Simulator.watch(0);
                }
            }
            assertTrue(calls > 10, calls + " calls");
        }));
        Simulated.assertContains("violations 0", Simulator.report());
    }

    @Test
    void threadsScanTheirOwnPartsOfOneArray() {
        int part = 2000, parts = 3;
        int[] all = new int[parts * part];
        IntFunction<Runnable> task = own -> () -> {
            for (int round = 1; round <= 10; round++) {
                Arrays.fill(all, own * part, (own + 1) * part, round);
                Sunda.parallelPrefix(all, own * part, (own + 1) * part, Integer::sum);
                assertEquals(round * part, all[(own + 1) * part - 1]);
            }
        };
        Traffic.PTX.select(true, () -> CompletableFuture.allOf(IntStream.range(0, parts)
                .mapToObj(own -> CompletableFuture.runAsync(task.apply(own), it -> new Thread(it).start()))
                .toArray(CompletableFuture<?>[]::new)).join());
    }
}
