package dev.sunda.internal.math;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Statistical checks of {@link DeviceMath#random}, each with a margin of about five standard deviations. */
class RandomTest {
    @ParameterizedTest
    @ValueSource(longs = {1, 0x9e3779b97f4a7c15L})
    void successivePairsFillTheSquareEvenly(long stride) {
        int side = 64;
        int perCell = 200;
        int[] cells = new int[side * side];
        long state = 0;
        for (int i = 0; i < perCell * cells.length; i++) {
            double x = DeviceMath.random(state += stride);
            double y = DeviceMath.random(state += stride);
            assertTrue(x >= 0 && x < 1 && y >= 0 && y < 1);
            cells[(int) (x * side) * side + (int) (y * side)]++;
        }
        double chiSquared = Arrays.stream(cells).mapToDouble(n -> Math.pow(n - perCell, 2) / perCell).sum();
        assertEquals(cells.length - 1, chiSquared, 5 * Math.sqrt(2 * cells.length));
    }

    @Test
    void eachStateBitFlipsEachResultBitHalfTheTime() {
        int trials = 4000;
        SplittableRandom random = Samples.seeded();
        for (int stateBit = 0; stateBit < Long.SIZE; stateBit++) {
            int[] flips = new int[Bits.FRACTION_WIDTH];
            for (int i = 0; i < trials; i++) {
                long state = random.nextLong();
                long changed = resultBits(state) ^ resultBits(state ^ 1L << stateBit);
                for (int bit = 0; bit < flips.length; bit++) {
                    flips[bit] += (int) (changed >>> bit & 1);
                }
            }
            for (int count : flips) {
                assertEquals(trials / 2.0, count, 2.5 * Math.sqrt(trials), "state bit " + stateBit);
            }
        }
    }

    private static long resultBits(long state) {
        return (long) Math.scalb(DeviceMath.random(state), Bits.FRACTION_WIDTH);
    }
}
