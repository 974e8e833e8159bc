package dev.sunda.behaviour.launches;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sunda.FloatBinaryOperator;
import dev.sunda.IntToFloatFunction;
import dev.sunda.OffloadException;
import dev.sunda.Resident;
import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.OnEveryDevice;
import dev.sunda.behaviour.harness.Pairs;
import dev.sunda.behaviour.harness.Usage;
import java.util.Arrays;
import java.util.Random;
import java.util.function.DoubleBinaryOperator;
import java.util.function.IntBinaryOperator;
import java.util.function.IntConsumer;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.function.LongBinaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Most operators here are not even associative, so that any other order of combination shows. */
@Tag("behaviour")
@Tag("every-device")
class ReductionsTest {
    /** Enough to be folded in one kernel, however many cores there are. */
    private static final int LARGE = 512 * Runtime.getRuntime().availableProcessors() + 2048;
    private static final int[] COUNTS =
            {-3, 0, 1, 2, 3, 31, 33, 256, 257, LARGE, LARGE + 1, LARGE + 2, LARGE + 33, LARGE + 97, LARGE + 255};
    private static final int MOST = LARGE + 255;

    private final int[] ints = new Random(1).ints(MOST).toArray();
    private final double[] doubles = new Random(2).doubles(MOST).map(x -> Math.tan(3.14 * x)).toArray();

    /** The operator is plain arithmetic and the map has no effects, so one launch must do. */
    private static void inOneLaunch(Device device, IntConsumer check) {
        for (int count : COUNTS) {
            long launches = inAnyLaunches(device, () -> check.accept(count)).launches();
            if (count >= LARGE && !device.name().equals("hsail")) {
                assertEquals(1, launches, "launches for " + count + " items");
            }
        }
    }

    private static Usage inAnyLaunches(Device device, Runnable check) {
        Usage usage = Usage.of(device, () -> device.select(true, check));
        assertEquals(0, usage.handedBack());
        assertEquals(0, device.compiles() ? usage.launchesOnJvm() : 0);
        return usage;
    }

    private static void checkInts(int count, IntUnaryOperator map, IntBinaryOperator operator) {
        int expected = Pairs.reduce(count, 7, map::applyAsInt, operator::applyAsInt);
        assertEquals(expected, Sunda.reduceInt(count, 7, map, operator), count + " items");
    }

    private static void checkLongs(int count, IntToLongFunction map, LongBinaryOperator operator) {
        long expected = Pairs.reduce(count, 7L, map::applyAsLong, operator::applyAsLong);
        assertEquals(expected, Sunda.reduceLong(count, 7, map, operator), count + " items");
    }

    private static void checkFloats(int count, float identity, IntToFloatFunction map, FloatBinaryOperator operator) {
        float expected = Pairs.reduce(count, identity, map::applyAsFloat, operator::applyAsFloat);
        assertEquals(expected, Sunda.reduceFloat(count, identity, map, operator), count + " items");
    }

    private static void checkDoubles(int count, IntToDoubleFunction map, DoubleBinaryOperator operator) {
        double expected = Pairs.reduce(count, 0.0, map::applyAsDouble, operator::applyAsDouble);
        assertEquals(expected, Sunda.reduceDouble(count, 0, map, operator), count + " items");
    }

    @OnEveryDevice
    void intsKeepTheirOrder(Device device) {
        int[] values = ints;
        inOneLaunch(device, count -> checkInts(count, i -> values[i], (a, b) -> a * 31 + (b ^ b >>> 7)));
    }

    @OnEveryDevice
    void longsKeepTheirOrderUnderAnOperatorThatCaptures(Device device) {
        long modulus = 1_000_000_007L + ints[0] % 2;
        inOneLaunch(device, count -> checkLongs(count, i -> (long) i << 20, (a, b) -> (a * 3 + b) % modulus));
    }

    @OnEveryDevice
    void floatingPointSumsHaveTheSameBitsEverywhere(Device device) {
        double[] values = doubles;
        inOneLaunch(device, count -> checkFloats(count, 0, i -> (float) values[i], Float::sum));
        inOneLaunch(device, count -> checkDoubles(count, i -> values[i] * values[i / 2], Double::sum));
    }

    /** The CPU fuses a short reduction only once it has seen that the items are light. */
    @OnEveryDevice
    void shortReductionsKeepTheirOrderAndTheirExceptionsWhenRepeated(Device device) {
        if (device.isTooSlowForHeavyCases()) return;
        int[] values = Arrays.copyOf(ints, 500);
        IntConsumer check = count -> checkInts(count, i -> values[i], (a, b) -> a * 31 + (b ^ b >>> 7));
        IntToLongFunction launchesFor = count -> inAnyLaunches(device, () -> check.accept(count)).launches();
        assertTrue(device.name().equals("hsail")
                || IntStream.range(0, 20_000).anyMatch(k -> launchesFor.applyAsLong(300) == 1), "none was fused");
        IntStream.rangeClosed(1, values.length).forEach(launchesFor::applyAsLong);

        IntConsumer sum = count -> Sunda.reduceInt(count, 0, i -> values[i], Integer::sum);
        device.select(true, () -> {
            for (int round = 0; round < 500; round++) {
                if (round % 100 < 99) sum.accept(values.length);
                else assertThrows(ArrayIndexOutOfBoundsException.class, () -> sum.accept(values.length + 3));
            }
        });
    }

    @OnEveryDevice
    void aMinimumHeedsNanAndNegativeZero(Device device) {
        for (float odd : new float[] {-0f, Float.NaN, Float.NEGATIVE_INFINITY}) {
            inOneLaunch(device, count -> checkFloats(count, 1, i -> i == count - 1 ? odd : 0f, Math::min));
        }
    }

    @OnEveryDevice
    void anOddValueDecidesAMinimumOrAMaximumWhereverItIs(Device device) {
        int step = device.isTooSlowForHeavyCases() ? 131 : 7;
        float[] floats = new float[MOST];
        double[] values = new double[MOST];
        for (float[] pair : new float[][] {{0f, -0f}, {-0f, 0f}, {1, Float.NaN}, {-1, 3}, {-1, -3}}) {
            for (int place = 256; place < 512; place += step) {
                Arrays.fill(floats, pair[0]);
                floats[place] = pair[1];
                Arrays.setAll(values, i -> floats[i]);
                inAnyLaunches(device, () -> {
                    checkFloats(MOST, Float.POSITIVE_INFINITY, i -> floats[i], Math::min);
                    checkFloats(MOST, Float.NEGATIVE_INFINITY, i -> floats[i], Math::max);
                    assertEquals(Math.max(pair[0], pair[1]),
                            Sunda.reduceDouble(MOST, Double.NEGATIVE_INFINITY, i -> values[i], Math::max));
                });
            }
        }
    }

    @OnEveryDevice
    void integerOperatorsThatNeedNoOrder(Device device) {
        int[] values = ints;
        inAnyLaunches(device, () -> {
            checkInts(MOST, i -> values[i], (a, b) -> b ^ a);
            checkInts(MOST, i -> values[i] | 1, (a, b) -> a * b);
            checkInts(MOST, i -> values[i], (a, b) -> a + a);
            checkLongs(MOST, i -> values[i], Math::max);
        });
    }

    @OnEveryDevice
    void aConstantMapAndAnOperatorThatIgnoresAnOperand(Device device) {
        inOneLaunch(device, count -> checkInts(count, i -> 1, Integer::sum));
        inOneLaunch(device, count -> checkInts(count, i -> i, (a, b) -> b));
    }

    @OnEveryDevice
    void aMapWithRowsBranchesAndLoops(Device device) {
        int[] values = ints;
        for (int width : new int[] {3, 100}) {
            inOneLaunch(device, count -> checkInts(count, i -> {
                int steps = values[i % width + i / width];
                if (i % 5 == 0) return -i;
                for (int rest = values[i] & 63; rest > 1; rest = rest % 2 == 0 ? rest / 2 : rest - 1) steps++;
                return steps;
            }, (a, b) -> a > b ? a - b : b + 1));
        }
    }

    @OnEveryDevice
    void aSmallMapWithEdgesAndChecksThatNoItemMeets(Device device) {
        int[] values = ints, none = {};
        byte[] bytes = new byte[MOST];
        new Random(3).nextBytes(bytes);
        inOneLaunch(device, count ->
                checkInts(count, i -> values[Math.max(i - 300, 0)] - bytes[i], (a, b) -> 3 * a + b));
        inOneLaunch(device, count ->
                checkInts(count, i -> i < 0 ? none[0] : i % 3 == 0 ? values[i] : 1, (a, b) -> a - b));
    }

    @OnEveryDevice
    void anOperatorThatReadsArraysOrLoops(Device device) {
        double[] values = doubles;
        for (int count : COUNTS) {
            inAnyLaunches(device, () -> checkInts(count, i -> i, (a, b) -> values[a] <= values[b] ? a : b));
            inAnyLaunches(device, () -> checkLongs(count, i -> 7L * (i + 5), ReductionsTest::commonDivisor));
        }
    }

    @OnEveryDevice
    @SuppressWarnings("try")
    void anOperatorSeesWhatAResidentArrayHoldsNow(Device device) {
        int[] isReady = {0};
        device.select(true, () -> {
            try (Resident scope = Sunda.resident(isReady)) {
                Sunda.forEach(1, i -> isReady[i] = 1);
                assertEquals(MOST, Sunda.reduceInt(MOST, 0, i -> isReady[0], (a, b) -> {
                    if (isReady[0] == 0) throw new IllegalStateException();
                    return a + b;
                }));
            }
        });
    }

    private static long commonDivisor(long a, long b) {
        while (b != 0) b = a % (a = b);
        return a;
    }

    @OnEveryDevice
    void anInexactOperatorRunsOnTheDeviceAtEveryLevel(Device device) {
        double[] values = doubles;
        double expected = Math.sqrt(Arrays.stream(values).map(x -> x * x).sum());
        Usage usage = inAnyLaunches(device, () ->
                assertEquals(expected, Sunda.reduceDouble(MOST, 0, i -> values[i], Math::hypot), expected * 1e-13));
        // The launches of the operator are not counted on a device, but would be on the JVM.
        if (device.compiles()) {
            assertEquals(0, usage.launchesOnJvm());
            assertEquals(MOST, usage.items());
        }
    }

    @OnEveryDevice
    void eachEffectOfTheMapHappensOnce(Device device) {
        int[] runs = new int[MOST], once = new int[MOST];
        Arrays.fill(once, 1);
        inAnyLaunches(device, () -> assertEquals(MOST, Sunda.reduceInt(MOST, 0, i -> ++runs[i], Integer::sum)));
        assertArrayEquals(once, runs);
    }

    @OnEveryDevice
    void anItemThatIsHandedBackRunsOnceAndCounts(Device device) {
        StringBuffer log = new StringBuffer();
        IntUnaryOperator map = i -> i == 700 ? log.append("once").length() : 1;
        for (int launch = 1; launch <= 2; launch++) {
            int expected = MOST - 1 + 4 * launch;
            device.select(false, () -> assertEquals(expected, Sunda.reduceInt(MOST, 0, map, Integer::sum)));
        }
        assertEquals("onceonce", log.toString());
    }

    @OnEveryDevice
    void strictModeRefusesAnOperatorThatDoesNotCompile(Device device) {
        assumeTrue(device.compiles());
        IntBinaryOperator operator = (a, b) -> (a + "" + b).intern().length();
        for (int count : new int[] {1, MOST}) {
            device.select(true, () ->
                    assertThrows(OffloadException.class, () -> Sunda.reduceInt(count, 0, i -> i, operator)));
            device.select(false, () -> checkInts(count, i -> i, operator));
        }
    }

    @OnEveryDevice
    void theMapsLowestFailureIsThrown(Device device) {
        int[] few = new int[777];
        device.select(true, () -> {
            Throwable thrown = assertThrows(
                    ArrayIndexOutOfBoundsException.class, () -> Sunda.reduceInt(MOST, 0, i -> few[i], Integer::sum));
            assertEquals("Index 777 out of bounds for length 777", thrown.getMessage());
            assertEquals(ReductionsTest.class.getName(), thrown.getStackTrace()[0].getClassName());
            assertThrows(ArithmeticException.class, () -> Sunda.reduceInt(MOST, 0, i -> 1 << 20, Math::addExact));
        });
    }

    @OnEveryDevice
    void aCombinationFailsAtTheLastIndexThatItCovers(Device device) {
        // The last index and the size of two failing combinations, the map's failing index, and which comes first.
        int[][] cases = {
            {1023, 1024, 1501, 2, 2000, 1023}, {1023, 1024, 501, 2, 2000, 501}, {1023, 512, 1501, 2, 1023, -1},
            {1023, 512, 1501, 2, 1024, 1023}, {MOST - 1, MOST, 1501, 2, MOST, 1501}, {MOST - 1, MOST, 0, 0, 9, -1},
            {31, 32, 1501, 2, 40, 31}, {31, 32, 41, 2, MOST, 31}};
        checkFailures(device, MOST, cases);
    }

    /** A value is its last index and, above that, how many it covers. The arrays' lengths name the failure. */
    private static void checkFailures(Device device, int count, int[][] cases) {
        int[] nothing = {};
        for (int[] each : cases) {
            long first = (long) each[1] << 32 | each[0], second = (long) each[3] << 32 | each[2];
            int failing = each[4];
            device.select(true, () -> assertEquals(
                    "Index " + each[5] + " out of bounds for length 0",
                    assertThrows(ArrayIndexOutOfBoundsException.class, () -> Sunda.reduceLong(
                            count, 0, i -> i == failing ? nothing[-1] : 1L << 32 | i, (a, b) -> {
                                long both = (a >> 32 << 32) + b;
                                return both == first || both == second ? nothing[(int) b] : both;
                            })).getMessage()));
        }
    }

    /** On a card an item then covers four values, or the three that are left. */
    @OnEveryDevice
    void aLongReductionWithAnOperatorThatReadsArraysKeepsItsOrderAndItsFailures(Device device) {
        int count = 300_003;
        int[] factors = {31, 17};
        inAnyLaunches(device, () -> checkInts(count, i -> i * i, (a, b) -> a * factors[b & 1] + b));
        checkFailures(device, count, new int[][] {
            {4095, 4096, 0, 0, 4096, 4095}, {4095, 2, 0, 0, 4095, -1}, {4093, 2, 0, 0, 4094, 4093},
            {4095, 4, 0, 0, 4094, -1}, {count - 1, 3, 0, 0, count, count - 1},
            {262_143, 262_144, 0, 0, count - 1, 262_143}});
    }

    @OnEveryDevice
    void aLongReductionRunsEachMapOnceThoughSomeAreHandedBackOrAllocate(Device device) {
        int count = 300_003;
        int[] runs = new int[count], twice = new int[count];
        StringBuffer log = new StringBuffer();
        IntUnaryOperator leaving = i -> ++runs[i] + (i == 70_001 ? log.append("once").length() : 0);
        device.select(false, () -> assertEquals(count + 4, Sunda.reduceInt(count, 0, leaving, Integer::sum)));
        inAnyLaunches(device, () -> assertEquals(2 * count, Sunda.reduceInt(count, 0, i -> {
            runs[i]++;
            int[] scratch = new int[100 + i % 5];
            scratch[i % 100] = runs[i];
            return scratch[(i + 100) % 100];
        }, Integer::sum)));
        Arrays.fill(twice, 2);
        assertArrayEquals(twice, runs);
        assertEquals("once", log.toString());
    }

    @OnEveryDevice
    void millionsOfItems(Device device) {
        assumeFalse(device.isTooSlowForHeavyCases());
        int[] factors = {31, 17};
        int count = (2 << 20) + 77;
        inAnyLaunches(device, () -> checkInts(count, i -> i * i, (a, b) -> a * 31 + b));
        inAnyLaunches(device, () -> checkInts(count, i -> i * i, (a, b) -> a * factors[b & 1] + b));
        if (device.compiles()) {
            long all = Integer.MAX_VALUE;
            inAnyLaunches(device, () ->
                    assertEquals(all * (all - 1) / 2, Sunda.reduceLong((int) all, 0, i -> i, Long::sum)));
        }
        if (device.name().startsWith("ptx")) {
            inAnyLaunches(device, () -> assertEquals(
                    Integer.MAX_VALUE, Sunda.reduceInt(Integer.MAX_VALUE, 0, i -> 1, Math::addExact)));
        }
    }

    @OnEveryDevice
    void anAssociativeOperatorGivesTheStreamsAnswer(Device device) {
        int[] values = ints;
        // Each long is a function x -> high * x + low, and composing them is not commutative.
        IntToLongFunction map = i -> (long) (values[i] | 1) << 32 | i;
        LongBinaryOperator compose = (f, g) -> (f >> 32) * (g >> 32) << 32 | (f * (g >> 32) + g) & 0xFFFFFFFFL;
        long expected = IntStream.range(0, MOST).mapToLong(map).reduce(1L << 32, compose);
        inAnyLaunches(device, () -> assertEquals(expected, Sunda.reduceLong(MOST, 1L << 32, map, compose)));
    }

    @Test
    void nullsAreNamedEvenWithNoItems() {
        Throwable thrown = assertThrows(NullPointerException.class, () -> Sunda.reduceInt(0, 0, null, Integer::sum));
        assertEquals("map", thrown.getMessage());
        thrown = assertThrows(NullPointerException.class, () -> Sunda.reduceDouble(0, 0, i -> i, null));
        assertTrue(thrown.getMessage().contains("operator"));
    }
}
