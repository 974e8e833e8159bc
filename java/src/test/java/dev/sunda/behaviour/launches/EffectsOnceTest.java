package dev.sunda.behaviour.launches;

import static dev.sunda.behaviour.harness.Samples.filled;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.InEachWay;
import java.util.Arrays;
import org.junit.jupiter.api.Tag;

/** Stores and random draws happen once, on every path by which a device could repeat work. */
@Tag("behaviour")
@Tag("every-device")
class EffectsOnceTest {
    private static final int ITEMS = 20_000;
    private static final int[] NONE = {};

    /** A fair count misses by this many standard deviations once in 10^11 runs. */
    private static final int SIGMAS = 7;

    private static void assertTakenAt(double probability, long trials, long taken) {
        double expected = probability * trials, deviation = Math.sqrt(expected * (1 - probability));
        assertTrue(Math.abs(taken - expected) < SIGMAS * deviation, taken + " for " + expected);
    }

    /** Returns 1, on the JVM, even in strict mode. */
    private static int leave() {
        try {
            return NONE[0];
        } catch (ArrayIndexOutOfBoundsException expected) {
            return 1;
        }
    }

    @InEachWay
    void aBranchThatLeavesTheDeviceIsTakenAsOftenAsItIsDrawn(Device device) {
        int[] taken = new int[ITEMS];
        device.forEach(ITEMS, i -> taken[i] = Math.random() < 0.02 ? leave() : 0);
        assertTakenAt(0.02, ITEMS, Arrays.stream(taken).sum());
    }

    @InEachWay
    void soIsOneThatOutgrowsTheHeap(Device device) {
        int[] taken = new int[ITEMS / 4];
        device.forEach(taken.length, i -> {
            int[] scratch = new int[Math.random() < 0.1 ? 1000 : 20];
            scratch[i % 20] = scratch.length / 1000;
            taken[i] = scratch[i % 20];
        });
        assertTakenAt(0.1, taken.length, Arrays.stream(taken).sum());
    }

    /** Most of these reductions have no such item, so one that began again at its first would seldom meet another. */
    @InEachWay
    void aReductionDoesNotDrawAgain(Device device) {
        int count = 2048, reductions = 600;
        int[] taken = {0};
        device.select(true, () -> {
            for (int turn = 0; turn < reductions; turn++) {
                taken[0] += Sunda.reduceInt(count, 0, i -> Math.random() < 0.4 / 2048 ? leave() : 0, Integer::sum);
            }
        });
        assertTakenAt(0.4 / count, (long) count * reductions, taken[0]);
    }

    interface Shape {
        double area();
    }

    record Square(double side) implements Shape {
        @Override
        public double area() {
            return side * side;
        }
    }

    record Circle(double radius) implements Shape {
        @Override
        public double area() {
            return 3 * radius * radius;
        }
    }

    @InEachWay
    void aMapThatStoresAndThenAlwaysLeavesRunsOnce(Device device) {
        Shape[] shapes = filled(new Shape[ITEMS], k -> k % 2 == 0 ? new Square(k) : new Circle(k));
        int[] runs = new int[ITEMS];
        device.select(false, () -> Sunda.reduceInt(ITEMS, 0, i -> {
            runs[i]++;
            return String.valueOf(new StringBuilder().append(shapes[i].area())).length();
        }, Integer::sum));
        assertEquals(ITEMS, Arrays.stream(runs).filter(count -> count == 1).count());
    }
}
