package dev.sunda.behaviour.launches;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.Resident;
import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.OnEveryDevice;
import dev.sunda.behaviour.harness.Usage;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("behaviour")
@Tag("every-device")
class CollectAndFilterTest {
    private static final int[] COUNTS = {-5, 0, 1, 7, 8, 63, 64, 65, 1000, 32_768 + 9};

    private static final class Span {
        int first = -1, last = -1;
        boolean isInOrder = true;
        double sum;
    }

    private static void onDevice(Device device, int count, Runnable call) {
        Usage usage = Usage.of(device, () -> device.select(true, call));
        assertEquals(count > 0, usage.launches() > 0);
        assertEquals(0, usage.handedBack());
        assertEquals(0, device.compiles() ? usage.launchesOnJvm() : 0);
    }

    private static void checkFilter(Device device, int count, IntPredicate test) {
        int[] expected = IntStream.range(0, count).filter(test).toArray();
        onDevice(device, count, () -> assertArrayEquals(expected, Sunda.filter(count, test)));
    }

    @OnEveryDevice
    void aFilterKeepsTheIndicesThatPassInOrder(Device device) {
        for (int count : COUNTS) {
            int[] values = new Random(count).ints(Math.max(count, 0), 0, 100).toArray();
            for (int percent : new int[] {0, 2, 50, 100}) {
                checkFilter(device, count, i -> values[i] < percent);
            }
        }
    }

    @Test
    void aLongFilterHasSparseAndDenseStretchesAndAShortLastLaunch() {
        for (Device device : List.of(new Device("cpu"), Device.JVM)) {
            checkFilter(device, (2 << 20) + 77, i -> i < 1 << 21 && ((i >> 17) % 2 == 0 ? i % 3 > 0 : i % 1001 == 0));
        }
    }

    @OnEveryDevice
    void aTestRunsOnceAndTheLowestExceptionIsThrown(Device device) {
        int[] runs = new int[900], shorter = new int[700];
        device.select(true, () -> {
            Sunda.filter(runs.length, i -> runs[i]++ > 0);
            Exception thrown = assertThrows(
                    ArrayIndexOutOfBoundsException.class, () -> Sunda.filter(runs.length, i -> shorter[i] == 0));
            assertTrue(thrown.getMessage().startsWith("Index 700 "), thrown.getMessage());
        });
        assertTrue(IntStream.of(runs).allMatch(times -> times == 1));
    }

    @OnEveryDevice
    void aHistogramIsThatOfALoop(Device device) {
        for (int count : COUNTS) {
            int[] values = new Random(count).ints(Math.max(count, 0), 0, 16).toArray(), expected = new int[16];
            IntStream.of(values).forEach(value -> expected[value]++);
            onDevice(device, count, () -> assertArrayEquals(expected, Sunda.collect(count, () -> new int[16],
                    (bins, i) -> bins[values[i]]++, (left, right) -> Arrays.setAll(left, k -> left[k] + right[k]))));
        }
    }

    private static Span spanOf(int count) {
        return Sunda.collect(count, Span::new, (span, i) -> {
            span.isInOrder &= span.last < 0 || span.last == i - 1;
            span.first = span.first < 0 ? i : span.first;
            span.last = i;
            span.sum += 1.0 / (i + 1);
        }, (left, right) -> {
            left.isInOrder &= right.isInOrder && right.first == left.last + 1;
            left.last = right.last;
            left.sum += right.sum;
        });
    }

    @OnEveryDevice
    void partsAreContiguousAndTheSameOnEveryDevice(Device device) {
        for (int count : new int[] {1, 9, 4097, 40_000}) {
            Span[] spans = new Span[2];
            onDevice(device, count, () -> spans[0] = spanOf(count));
            Device.JVM.select(false, () -> spans[1] = spanOf(count));
            assertEquals(List.of(true, 0, count - 1), List.of(spans[0].isInOrder, spans[0].first, spans[0].last));
            assertEquals(spans[1].sum, spans[0].sum);
        }
    }

    @OnEveryDevice
    void anAccumulatorsLowestExceptionIsThrown(Device device) {
        int[] shorter = new int[777];
        device.select(true, () -> {
            Exception thrown = assertThrows(ArrayIndexOutOfBoundsException.class,
                    () -> Sunda.collect(5000, () -> new int[1], (sum, i) -> sum[0] += shorter[i], (left, right) -> {}));
            assertTrue(thrown.getMessage().startsWith("Index 777 "), thrown.getMessage());
        });
    }

    @OnEveryDevice
    @SuppressWarnings("try")
    void bothSeeResidentArrays(Device device) {
        int[] values = new int[500];
        device.select(true, () -> {
            try (Resident scope = Sunda.resident(values)) {
                Sunda.forEach(values.length, i -> values[i] = i % 100);
                assertArrayEquals(new int[] {99, 199, 299, 399, 499}, Sunda.filter(500, i -> values[i] == 99));
                int[] total = Sunda.collect(
                        500, () -> new int[1], (sum, i) -> sum[0] += values[i], (left, right) -> left[0] += right[0]);
                assertEquals(5 * 4950, total[0]);
            }
        });
    }

    @Test
    void theDefaultDeviceCollectsIntoTheJdksCollections() {
        new Device("auto").select(false, () -> {
            for (int round = 0; round < 30; round++) {
                List<Integer> all = Sunda.collect(20_000, ArrayList::new, List::add, List::addAll);
                assertEquals(IntStream.range(0, 20_000).boxed().toList(), all);
            }
        });
    }

    @Test
    void aNullFunctionIsNamed() {
        assertEquals("test", assertThrows(NullPointerException.class, () -> Sunda.filter(0, null)).getMessage());
        assertEquals("combiner", assertThrows(
                NullPointerException.class, () -> Sunda.collect(0, Object::new, (all, i) -> {}, null)).getMessage());
    }
}
