package dev.sunda.behaviour.launches;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.sunda.Placement;
import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.OnEveryDevice;
import dev.sunda.behaviour.harness.Usage;
import java.util.Arrays;
import java.util.Random;
import java.util.function.BinaryOperator;
import java.util.function.LongBinaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("behaviour")
@Tag("every-device")
class ScansTest {
    private static final int[] LENGTHS = {0, 1, 2, 255, 256, 257, 511, 512, 513, 1000, 131_072 + 300};

    /** The function x -> scale * x + shift. */
    private record Affine(int scale, int shift) {
        Affine then(Affine next) {
            return new Affine(scale * next.scale, shift * next.scale + next.shift);
        }
    }

    private static void onDevice(Device device, Runnable scan) {
        Usage usage = Usage.of(device, () -> device.select(true, scan));
        assertEquals(0, usage.handedBack());
        assertEquals(0, device.compiles() ? usage.launchesOnJvm() : 0);
    }

    @OnEveryDevice
    void sumsOfInts(Device device) {
        for (int length : LENGTHS) {
            int[] actual = new Random(length).ints(length).toArray(), expected = actual.clone();
            Arrays.parallelPrefix(expected, Integer::sum);
            onDevice(device, () -> Sunda.parallelPrefix(actual, Integer::sum));
            assertArrayEquals(expected, actual);
        }
    }

    @Test
    void underAutoOneBlockIsOneLaunchOnTheJvm() {
        for (int length : new int[] {1, 10, 256}) {
            int[] actual = new Random(length).ints(length + 8).toArray(), expected = actual.clone();
            Arrays.parallelPrefix(expected, 5, 5 + length, Integer::sum);
            long before = Sunda.statistics().launches("jvm");
            new Device("auto").select(false, () -> Sunda.parallelPrefix(actual, 5, 5 + length, Integer::sum));
            assertArrayEquals(expected, actual);
            assertEquals(before + 1, Sunda.statistics().launches("jvm"));
        }
        new Device("abacus").select(false, () ->
                assertThrows(IllegalArgumentException.class, () -> Sunda.parallelPrefix(new int[2], Integer::sum)));
    }

    @OnEveryDevice
    void aRangeUnderAnOperatorThatIsNotCommutative(Device device) {
        LongBinaryOperator compose = (f, g) -> (f >> 32) * (g >> 32) << 32 | (f * (g >> 32) + g) & 0xFFFFFFFFL;
        for (int length : LENGTHS) {
            long[] actual = new Random(length).longs(length + 8).map(x -> x | 1L << 32).toArray();
            long[] expected = actual.clone();
            Arrays.parallelPrefix(expected, 5, 5 + length, compose);
            onDevice(device, () -> Sunda.parallelPrefix(actual, 5, 5 + length, compose));
            assertArrayEquals(expected, actual);
        }
    }

    /** The operator is not associative, so any other order shows. The cores decide how much is scanned at a time. */
    @OnEveryDevice
    @SuppressWarnings("try")
    void theOrderDependsOnTheLengthAlone(Device device) {
        int[] lengths = {3 << 16, (1 << 19) + 100, (1 << 20) + 65_836, (258 << 16) + 777};
        for (int length : device.isTooSlowForHeavyCases() ? new int[] {lengths[0]} : lengths) {
            int[] original = IntStream.range(0, length).toArray(), expected = original.clone();
            scanInBlocks(expected, 2);
            for (int cores = 1; cores <= 2; cores++) {
                int[] actual = original.clone();
                try (Placement placement = Sunda.placeOn(device.name(), cores)) {
                    onDevice(device, () -> Sunda.parallelPrefix(actual, (a, b) -> 31 * a + b));
                }
                assertEquals(-1, Arrays.mismatch(expected, actual), length + " elements");
            }
        }
    }

    private static void scanInBlocks(int[] values, int levelsAbove) {
        for (int k = 1; k < values.length; k++) {
            if (k % 256 > 0 || levelsAbove == 0) values[k] += 31 * values[k - 1];
        }
        if (levelsAbove == 0) return;
        int[] ends = IntStream.range(0, values.length / 256).map(block -> values[256 * block + 255]).toArray();
        scanInBlocks(ends, levelsAbove - 1);
        for (int k = 256; k < values.length; k++) {
            values[k] = k % 256 == 255 ? ends[k / 256] : 31 * ends[k / 256 - 1] + values[k];
        }
    }

    @OnEveryDevice
    void floatingPointSumsHaveTheSameBitsEverywhere(Device device) {
        double[] doubles = new Random(1).doubles(3000).toArray(), onJvm = doubles.clone(), inOrder = doubles.clone();
        float[] floats = new float[doubles.length];
        for (int k = 0; k < floats.length; k++) floats[k] = (float) doubles[k];
        float[] floatsOnJvm = floats.clone();
        for (int k = 1; k < inOrder.length; k++) inOrder[k] += inOrder[k - 1];
        onDevice(device, () -> Sunda.parallelPrefix(doubles, Double::sum));
        onDevice(device, () -> Sunda.parallelPrefix(floats, Float::sum));
        Device.JVM.select(true, () -> Sunda.parallelPrefix(onJvm, Double::sum));
        Device.JVM.select(true, () -> Sunda.parallelPrefix(floatsOnJvm, Float::sum));
        assertArrayEquals(onJvm, doubles);
        assertArrayEquals(floatsOnJvm, floats);
        assertArrayEquals(inOrder, doubles, 1e-9);
        assertEquals(inOrder[2999], floats[2999], 0.01);
    }

    @OnEveryDevice
    void objectsThatTheOperatorMakes(Device device) {
        Affine[] actual = IntStream.range(0, 1000).mapToObj(i -> new Affine(2 * i + 1, i)).toArray(Affine[]::new);
        Affine[] expected = actual.clone();
        BinaryOperator<Affine> compose = Affine::then;
        Arrays.parallelPrefix(expected, compose);
        device.select(true, () -> Sunda.parallelPrefix(actual, compose));
        assertArrayEquals(expected, actual);
    }

    @OnEveryDevice
    void anOperatorThatThrowsOrDoesNotCompile(Device device) {
        int[] large = new int[3000];
        Arrays.fill(large, 1 << 20);
        device.select(true, () ->
                assertThrows(ArithmeticException.class, () -> Sunda.parallelPrefix(large, Math::addExact)));
        String[] words = "a".repeat(600).split("");
        device.select(false, () -> Sunda.parallelPrefix(words, (a, b) -> a + b));
        assertArrayEquals(IntStream.rangeClosed(1, 600).mapToObj("a"::repeat).toArray(), words);
    }

    @Test
    void badArgumentsThrowWhatTheJdkThrows() {
        int[] array = new int[4];
        assertThrows(NullPointerException.class, () -> Sunda.parallelPrefix((int[]) null, Integer::sum));
        assertThrows(NullPointerException.class, () -> Sunda.parallelPrefix(new int[0], null));
        assertThrows(IllegalArgumentException.class, () -> Sunda.parallelPrefix(array, 3, 2, Integer::sum));
        assertThrows(ArrayIndexOutOfBoundsException.class, () -> Sunda.parallelPrefix(array, -1, 2, Integer::sum));
        assertThrows(ArrayIndexOutOfBoundsException.class, () -> Sunda.parallelPrefix(array, 0, 5, Integer::sum));
    }
}
