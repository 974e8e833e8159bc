package dev.sunda.internal.reduce;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.OffloadException;
import dev.sunda.behaviour.harness.Pairs;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.loader.NativeLibrary;
import dev.sunda.internal.reduce.TreeReduction.Step;
import dev.sunda.internal.threads.ItemLoop;
import dev.sunda.internal.threads.OrderedExecutor;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.IntToLongFunction;
import java.util.function.LongBinaryOperator;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Reductions whose way depends on measured times, here fixed: moved to the CPU and back, or unrolled. */
class MovedReductionsTest {
    private static final Settings CPU = Settings.parse("cpu", "true", "", "");

    @BeforeAll
    static void loadLibrary() {
        NativeLibrary.load(true);
    }

    private static long moved(int count, IntToLongFunction map, LongBinaryOperator operator) {
        Reduction reduction = new Reduction(count, OptionalLong.of(0), new Terms.OfLong(map, operator));
        reduction.runOnJvm((parts, onJvm, onDevice) -> {
            OrderedExecutor.run(0, 1, onJvm);
            onDevice.runOn(CPU, 1, parts / 4);
            OrderedExecutor.run(parts / 4, parts / 4 + 1, onJvm);
            onDevice.runOn(CPU, parts / 4 + 1, parts);
        });
        return reduction.result();
    }

    private static long inSteps(Step step, int count, IntToLongFunction map, LongBinaryOperator operator) {
        Terms terms = new Terms.OfLong(map, operator);
        return new TreeReduction(CPU, terms, step, count).reduce(count, OptionalLong.of(0), false).getAsLong();
    }

    @ParameterizedTest
    @ValueSource(ints = {9, 1001, 1024, 70_001, (1 << 20) + 3, 2_000_003})
    void theOrderIsThatOfAnyOther(int count) {
        long[] factors = {31, 17};
        for (LongBinaryOperator operator : new LongBinaryOperator[] {
            (a, b) -> a * 31 + b, (a, b) -> a * factors[(int) b & 1] + b}) {
            long expected = Pairs.reduce(count, 0L, i -> 3L * i, operator::applyAsLong);
            assertEquals(expected, moved(count, i -> 3L * i, operator));
            for (Step step : Step.values()) {
                assertEquals(expected, inSteps(step, count, i -> 3L * i, operator), step.name());
            }
        }
    }

    @Test
    void aMapThatProvesLightIsUnrolledAndStillRunsOnceForEachItem() {
        int[] runs = new int[50_005];
        Terms.OfLong terms = new Terms.OfLong(i -> ++runs[i], Long::sum);
        assertEquals(Step.SINGLE, TreeReduction.stepFor(CPU, terms, runs.length));
        Unrolling.of(terms).note(false, 1000);
        assertEquals(Step.SINGLE, TreeReduction.stepFor(CPU, terms, runs.length));
        Unrolling.of(terms).note(false, 1e-6);
        assertEquals(Step.SINGLE, TreeReduction.stepFor(CPU, new Terms.OfLong(terms.map(), Math::max), runs.length));
        assertEquals(Step.UNROLLED, TreeReduction.stepFor(CPU, terms, runs.length));
        TreeReduction tree = new TreeReduction(CPU, terms, Step.UNROLLED, runs.length);
        assertEquals(OptionalLong.of(runs.length), tree.reduce(runs.length, OptionalLong.empty(), true));
        assertTrue(Arrays.stream(runs).allMatch(count -> count == 1));
        for (int run = 0; run < Unrolling.TRIAL; run++) {
            Unrolling.of(terms).note(true, 2e-6);
        }
        assertEquals(Step.SINGLE, TreeReduction.stepFor(CPU, terms, runs.length));
    }

    /** Item 1 fails the launch in strict mode, and item 2 is dropped. Item 5 has begun, so it finishes, and throws. */
    @Test
    void theOperatorSeesNoValueOfAnItemThatDidNotFinish() {
        int[] runs = new int[4096], weights = {0, 1};
        Terms terms = new Terms.OfLong(i -> {
            if (i == 1 || i == 2) Thread.yield();
            runs[i]++;
            return weights[i == 5 ? 2 : 1];
        }, (a, b) -> weights[1] / (int) a / (int) b + 1);
        for (int round = 0; round < 20; round++) {
            // A reduction that throws leaves no array to the next, so all but the first start from zeros.
            TreeReduction tree = new TreeReduction(CPU, terms, Step.SINGLE, runs.length);
            assertThrows(OffloadException.class, () -> tree.reduce(runs.length, OptionalLong.empty(), false));
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 15, 1001, 70_001})
    void soIsThatOfABodysOwnLoop(int count) {
        Terms terms = new Terms.OfLong(i -> 3L * i, (a, b) -> a * 31 + b);
        Reduction reduction = new Reduction(count, OptionalLong.of(0), terms);
        ItemLoop own = ItemLoop.copyOf(reduction.loop());
        assertTrue(own.getClass().isHidden());
        reduction.runOnJvm((parts, onJvm, onDevice) -> OrderedExecutor.run(0, parts, onJvm, own, null));
        assertEquals(Pairs.reduce(count, 0L, i -> 3L * i, (a, b) -> a * 31 + b), reduction.result());
    }

    /** A value is its last index and, above that, how many it covers. */
    @Test
    void theFirstFailureIsThatOfAnyOther() {
        int[] nothing = {};
        // The last index and the size of two failing combinations, the map's failing index, and which comes first.
        int[][] cases = {
            {65_535, 65_536, 65_537, 2, 99_000, 65_535}, {65_535, 65_536, 60_001, 2, 99_000, 60_001},
            {65_535, 65_536, 0, 0, 65_535, -1}, {65_535, 65_536, 0, 0, 65_536, 65_535},
            {60_003, 4, 0, 0, 60_005, 60_003}, {60_003, 4, 60_005, 2, -5, 60_003}, {99_999, 2, 0, 0, -5, 99_999},
            {99_999, 32, 100_001, 2, -5, 99_999}, {100_001, 2, 0, 0, 100_002, 100_001}, {0, 0, 0, 0, 100_002, -1}};
        for (int[] each : cases) {
            long first = (long) each[1] << 32 | each[0], second = (long) each[3] << 32 | each[2];
            int failing = each[4];
            IntToLongFunction map = i -> i == failing ? nothing[-1] : 1L << 32 | i;
            LongBinaryOperator operator = (a, b) -> {
                long both = (a >> 32 << 32) + b;
                return both == first || both == second ? nothing[(int) b] : both;
            };
            for (Executable way : List.<Executable>of(
                    () -> moved(100_003, map, operator),
                    () -> inSteps(Step.UNROLLED, 100_003, map, operator),
                    () -> inSteps(Step.TALL, 100_003, map, operator))) {
                Throwable thrown = assertThrows(ArrayIndexOutOfBoundsException.class, way);
                assertEquals("Index " + each[5] + " out of bounds for length 0", thrown.getMessage());
            }
        }
    }
}
