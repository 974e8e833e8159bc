package dev.sunda.behaviour.launches;

import static dev.sunda.behaviour.harness.Samples.filled;
import static dev.sunda.behaviour.harness.Samples.ints;
import static dev.sunda.behaviour.harness.Samples.rows;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.OnEveryDevice;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/** Loops and reductions of the API inside an item. In the oracle's plain loop they are launches of their own. */
@Tag("behaviour")
@Tag("every-device")
public class NestedLaunchesTest {
    /** Every short count, and those around the ends of blocks and sections. */
    private static final int[] COUNTS = IntStream.concat(IntStream.rangeClosed(-1, 50),
            IntStream.of(255, 256, 257, 1008, 1023, 1024, 1025, 1040, 2048, 3072, 3100, 4096, 7 * 1024 + 21)).toArray();
    private static final int LONGEST = COUNTS[COUNTS.length - 1];

    /** The jvm device counts the inner launches too. */
    @TestFactory
    Stream<DynamicTest> cases() {
        return CaseSuite.casesOf(getClass(), Device.inEachWay().stream().filter(Device::compiles).toList());
    }

    private static float[] fractions(int length) {
        Random random = new Random(length);
        float[] values = new float[length];
        for (int i = 0; i < length; i++) values[i] = random.nextFloat() - 0.5f;
        return values;
    }

    /** It shows any change of the order. */
    private static int mix(int left, int right) {
        return 31 * left + (right ^ right >>> 7);
    }

    static Case rowsTimesAVector(int items) {
        int n = 16 * (items % 5) + items % 7;
        float[] w = fractions(items * n), x = fractions(n), y = new float[items];
        return Case.of(items, r -> y[r] = Sunda.reduceFloat(n, 0, j -> w[r * n + j] * x[j], Float::sum), y);
    }

    static Case longRowsTimesAVector() {
        int n = 3 * 1024 + 16 * 5 + 3;
        float[] w = fractions(5 * n), x = fractions(n), y = new float[5];
        return Case.of(y.length, r -> y[r] = Sunda.reduceFloat(n, 0, j -> w[r * n + j] * x[j], Float::sum), y);
    }

    static Case eachTypeKeepsTheOrderAtEveryCount() {
        int[] in = ints(LONGEST), mixed = new int[COUNTS.length], counts = COUNTS;
        long[] longs = new long[counts.length];
        float[] x = fractions(LONGEST), floats = new float[counts.length];
        double[] doubles = new double[counts.length];
        return Case.of(counts.length, i -> {
            mixed[i] = Sunda.reduceInt(counts[i], i, j -> in[j], NestedLaunchesTest::mix);
            longs[i] = Sunda.reduceLong(counts[i], -1L << 40, j -> (long) in[j] << j, (a, b) -> 3 * a - b);
            floats[i] = Sunda.reduceFloat(counts[i], -0f, j -> x[j], Float::sum);
            doubles[i] = Sunda.reduceDouble(counts[i], 0.1, j -> x[j] / 3.0, (a, b) -> a - b);
        }, mixed, longs, floats, doubles);
    }

    static Case operatorsThatNeedNoOrder() {
        int[] in = ints(LONGEST), counts = COUNTS;
        float[] x = fractions(LONGEST);
        x[300] = Float.NaN;
        long[] out = new long[4 * counts.length];
        return Case.of(counts.length, i -> {
            out[4 * i] = Sunda.reduceInt(counts[i], 7, j -> in[j], Integer::sum);
            out[4 * i + 1] = Sunda.reduceLong(counts[i], 7, j -> in[j] | 1, (a, b) -> b * a);
            out[4 * i + 2] = Float.floatToIntBits(Sunda.reduceFloat(counts[i], -1, j -> x[j], Math::max));
            out[4 * i + 3] = Double.doubleToLongBits(Sunda.reduceDouble(counts[i], 0, j -> x[j] * 0, Math::min));
        }, out);
    }

    static Case operatorsThatOnlyLookOrderless() {
        int[] in = ints(100);
        long[] out = new long[4 * 50];
        return Case.of(50, i -> {
            out[4 * i] = Sunda.reduceInt(i, 7, j -> in[j], (a, b) -> a - b);
            out[4 * i + 1] = Sunda.reduceInt(i, 7, j -> in[j] >> 5, (a, b) -> (int) ((float) a + (float) b));
            out[4 * i + 2] = Sunda.reduceLong(i, 7, j -> (long) in[j] << 9, (a, b) -> a + (int) b);
            out[4 * i + 3] = Sunda.reduceInt(i, 7, j -> in[j], (a, b) -> a + b + a);
        }, out);
    }

    private static int scramble(int value) {
        return mix(mix(mix(value, value * value), value >> 3), mix(mix(value, 5 * value), mix(~value, value << 2)));
    }

    static Case largerMapsAndOperators() {
        int[] in = ints(LONGEST), counts = COUNTS, out = new int[3 * counts.length];
        return Case.of(counts.length, i -> {
            out[3 * i] = Sunda.reduceInt(counts[i], 0, j -> scramble(scramble(in[j])), NestedLaunchesTest::mix);
            out[3 * i + 1] = Sunda.reduceInt(counts[i], 0,
                    j -> scramble(scramble(scramble(scramble(scramble(in[j]))))), NestedLaunchesTest::mix);
            out[3 * i + 2] = Sunda.reduceInt(counts[i], 0, j -> in[j], (a, b) -> scramble(a) - scramble(b + a));
        }, out);
    }

    static Case anOperatorThatReadsAnArray(int items) {
        int[][] rows = rows(items, i -> 1 + i % 40);
        int[] least = new int[items];
        return Case.of(items, i -> {
            int[] row = rows[i];
            least[i] = Sunda.reduceInt(row.length, 0, j -> j, (a, b) -> row[a] <= row[b] ? a : b);
        }, least);
    }

    static Case aMapWithEffects(int items) {
        int[] visits = ints(items * 21), out = new int[items];
        return Case.of(items, i -> out[i] = Sunda.reduceInt(21, 0, j -> visits[21 * i + j]++, (a, b) -> a - b),
                visits, out);
    }

    static Case reductionsWithinEachOther() {
        int[] in = ints(40), out = new int[2 * 20];
        return Case.of(20, i -> Sunda.forEach(2, half -> out[2 * i + half] = Sunda.reduceInt(i, half,
                j -> Sunda.reduceInt(j + i, 0, k -> in[k], NestedLaunchesTest::mix), NestedLaunchesTest::mix)), out);
    }

    static Case loopsFiveDeep() {
        int[] out = new int[3 << 4];
        return Case.of(3, i -> Sunda.forEach(2, a -> Sunda.forEach(2, b -> Sunda.forEach(2, c -> Sunda.forEach(2,
                d -> out[i << 4 | a << 3 | b << 2 | c << 1 | d] += mix(mix(i, a), mix(b, c)) + d)))), out);
    }

    private static int ofTree(int node, int depth) {
        return depth == 0 ? node : Sunda.reduceInt(3, node, k -> ofTree(3 * node + k, depth - 1), (a, b) -> 5 * a - b);
    }

    @OnEveryDevice
    void aRecursionMayPassThroughAReduction(Device device) {
        int[] expected = IntStream.range(0, 12).map(i -> ofTree(i, i % 4)).toArray(), out = new int[expected.length];
        device.forEach(out.length, i -> out[i] = ofTree(i, i % 4));
        assertArrayEquals(expected, out);
    }

    static Case gridsOfEveryShape() {
        int[] planes = new int[125 * 9], spaces = new int[125 * 27];
        return Case.of(125, i -> {
            int width = i % 5 - 1, height = i / 5 % 5 - 1, depth = i / 25 - 1;
            Sunda.forEach(width, height, (x, y) -> planes[9 * i + 3 * y + x] += 1 + mix(x, y));
            Sunda.forEach(width, height, depth, (x, y, z) -> spaces[27 * i + 9 * z + 3 * y + x] += 1 + mix(x, y) * z);
        }, planes, spaces);
    }

    static Case elementsOfArraysAndLists() {
        int[][][] arrays = filled(new int[30][][], i -> rows(i % 4, row -> 2));
        List<List<int[]>> lists = Stream.of(arrays).map(Arrays::asList).toList();
        return Case.of(arrays.length, i -> {
            Sunda.forEach(arrays[i], row -> row[0] += i);
            Sunda.forEach(lists.get(i), row -> row[1] -= row[0]);
        }, (Object) arrays).needingRoom();
    }

    static Case aFunctionThatIsCaptured(int items) {
        int[] in = ints(30), out = new int[items];
        IntUnaryOperator map = items % 2 == 0 ? j -> in[j] : j -> -j;
        return Case.of(items, i -> out[i] = Sunda.reduceInt(i % 30, 0, map, NestedLaunchesTest::mix), out);
    }

    /** The JVM takes over in the middle of a block, in the rest, and between two sections. */
    static Case itemsThatLeaveInMidTree() {
        int[] visits = new int[64], out = new int[visits.length];
        int[] exits = {0, 7, 1024, 1099};
        return Case.of(out.length, i -> {
            visits[i]++;
            out[i] = Sunda.reduceInt(1100, 0,
                    j -> i < exits.length && j == exits[i] ? ("" + j).length() : i + j, NestedLaunchesTest::mix);
        }, visits, out).leaving(exits.length);
    }

    @OnEveryDevice
    void aNestedReductionMayBeTheMapOfAnother(Device device) {
        float[] w = fractions(3000 * 19), totals = new float[2];
        Runnable sum = () -> totals[1] = Sunda.reduceFloat(
                3000, 0, r -> Sunda.reduceFloat(19, 0, j -> w[19 * r + j], Float::sum), Float::sum);
        Device.JVM.select(true, sum);
        totals[0] = totals[1];
        device.select(true, sum);
        assertEquals(totals[0], totals[1]);
    }

    /** The text of the exception, and where it was thrown. The frames below that depend on the thread. */
    private static List<String> failureOf(Device device, int items, IntConsumer body) {
        Throwable thrown = assertThrows(RuntimeException.class, () -> device.forEach(items, body));
        return List.of(thrown.toString(), thrown.getStackTrace()[0].toString());
    }

    private static void assertSameFailure(Device device, int items, IntFunction<IntConsumer> bodyFor, int cases) {
        for (int each = 0; each < cases; each++) {
            IntConsumer body = bodyFor.apply(each);
            assertEquals(failureOf(Device.JVM, items, body), failureOf(device, items, body), "case " + each);
        }
    }

    /** A combination counts as the last index that it covers, and comes after that index's map. */
    @OnEveryDevice
    void theFirstFailureOfTheMapOrTheOperatorIsThrown(Device device) {
        int[][] limits = {{15, 16}, {16, 16}, {31, 32}, {32, 32}, {34, 35}, {35, 35}, {1023, 1024}, {1024, 1024}};
        int[] effects = new int[40];
        for (boolean resumes : new boolean[] {false, true}) {
            assertSameFailure(device, effects.length, each -> {
                int[] ones = new int[limits[each][0]], allowed = new int[limits[each][1]];
                Arrays.fill(ones, 1);
                int count = each < 4 || each > 5 ? 2000 : 35;
                IntConsumer sum = i ->
                        Sunda.reduceInt(i == 33 ? count : 3, 0, j -> ones[j], (a, b) -> a + b + allowed[a + b]);
                return resumes ? i -> {
                    effects[i]++;
                    sum.accept(i);
                } : sum;
            }, limits.length);
        }
    }

    @OnEveryDevice
    void badArgumentsThrowAsTheyDoOnTheJvm(Device device) {
        List<IntConsumer> bodies = List.of(
                i -> Sunda.forEach(0, i == 3 ? null : j -> {}),
                i -> Sunda.forEach(i << 16, i == 3 ? 1 << 16 : 0, (x, y) -> {}),
                i -> Sunda.reduceInt(0, 0, i == 3 ? null : j -> j, Integer::sum),
                i -> Sunda.reduceFloat(i, 0, j -> j, i == 3 ? null : Float::sum));
        assertSameFailure(device, 8, bodies::get, bodies.size());
    }

    @OnEveryDevice
    void anInnerLoopStopsAtItsLowestFailure(Device device) {
        int[] done = new int[4 * 10], divisors = {1, 1, 1, 0, 1, 0, 1, 1, 1, 1}, caught = new int[4];
        device.forEach(4, i -> {
            try {
                Sunda.forEach(i == 2 ? 10 : 3, j -> done[10 * i + j] += 1 / divisors[j]);
            } catch (ArithmeticException e) {
                caught[i]++;
            }
        });
        assertArrayEquals(new int[] {0, 0, 1, 0}, caught);
        assertArrayEquals(new int[] {1, 1, 1, 0}, Arrays.copyOfRange(done, 20, 24));
    }
}
