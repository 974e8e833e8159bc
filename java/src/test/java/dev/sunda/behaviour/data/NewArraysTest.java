package dev.sunda.behaviour.data;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.below;
import static dev.sunda.behaviour.harness.Samples.filled;
import static dev.sunda.behaviour.harness.Samples.ints;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.InEachWay;
import java.util.Arrays;
import org.junit.jupiter.api.Tag;

/** Scratch arrays, which die with their item. */
@Tag("behaviour")
@Tag("every-device")
@Tag("heap")
class NewArraysTest extends CaseSuite {
    private static final int N = 203;

    private static int sum(int... values) {
        int sum = values.length;
        for (int value : values) sum = sum * 3 + value;
        return sum;
    }

    static Case constantLengthsAndVarargs(int n) {
        int[] out = new int[n];
        return Case.of(n, i -> {
            int[] three = {i, 2, -i};
            three[1] += three[2];
            out[i] = sum() + sum(i) + sum(three) + sum(1, i, three[1], 4);
        }, out);
    }

    static Case constantLengthWithVaryingIndices(int n) {
        int[] digits = below(8, n + 10), out = new int[n];
        return Case.of(n, i -> {
            int[] counts = new int[8];
            for (int k = 0; k < i % 10; k++) counts[digits[i + k]]++;
            out[i] = sum(counts) + counts[i % 8];
        }, out);
    }

    static Case everyTypeStartsAtZeroAndIsNarrowed() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            int length = 1 + i % 3, at = i % length, last = length - 1;
            boolean[] z = new boolean[length];
            byte[] b = new byte[length];
            char[] c = new char[length];
            short[] s = new short[length];
            long[] l = new long[length];
            float[] f = new float[length];
            double[] d = new double[length];
            z[at] = true;
            d[at] = f[at] = l[at] = s[at] = (short) (c[at] = (char) (b[at] = (byte) (i * 5)));
            out[i] = mix(mix(mix(mix(mix(mix(b[last], z[last]), c[last]), s[last]), l[last]), f[last]), d[last]);
        }, out);
    }

    static Case lengthDiffersByItem(int n) {
        int[] in = ints(n + 12), out = new int[n];
        return Case.of(n, i -> {
            int[] sorted = new int[i % 12];
            for (int k = 0; k < sorted.length; k++) {
                int at = k;
                for (; at > 0 && sorted[at - 1] > in[i + k]; at--) sorted[at] = sorted[at - 1];
                sorted[at] = in[i + k];
            }
            out[i] = sum(sorted);
        }, out);
    }

    static Case twoRowsSwappedRoundALoop() {
        int[] text = below(3, N + 9), out = new int[N];
        int width = 6;
        return Case.of(N, i -> {
            int[] above = new int[width + 1], row = new int[width + 1];
            for (int a = 0; a < i % 9; a++) {
                for (int b = 0; b < width; b++) {
                    row[b + 1] = text[i + a] == text[b] ? above[b] + 1 : Math.max(row[b], above[b + 1]);
                }
                int[] old = above;
                above = row;
                row = old;
            }
            out[i] = above[width] * 10 + row[width];
        }, out);
    }

    static Case eachTurnGetsAFreshArray() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            int[] row = {1};
            for (int k = 0; k < i % 5; k++) {
                int[] next = new int[row.length + 1];
                for (int at = 0; at < row.length; at++) {
                    next[at] += row[at];
                    next[at + 1] += row[at] * i;
                }
                row = next;
            }
            out[i] = sum(row);
        }, out);
    }

    static Case oldOrNewOrNull(int n) {
        int[][] rows = filled(new int[n][], k -> new int[] {k, 1, 2});
        int[] shared = {4, 5}, out = new int[n];
        return Case.of(n, i -> {
            int[] written = i % 3 == 0 ? rows[i] : new int[1 + i % 4];
            int[] read = i % 5 == 0 ? null : i % 5 == 1 ? shared : i % 5 == 2 ? rows[i] : written;
            written[0] += 9;
            out[i] = read == null ? -1 : mix(sum(read), read == written);
        }, out, rows);
    }

    static Case matrixOfConstantSize() {
        double[] out = new double[N];
        return Case.of(N, i -> {
            double[][] m = {{i, 1}, {0.5, -i}}, square = new double[2][2];
            for (int a = 0; a < 2; a++) {
                for (int b = 0; b < 2; b++) square[a][b] = m[a][0] * m[0][b] + m[a][1] * m[1][b];
            }
            out[i] = square[i % 2][i / 2 % 2];
        }, out);
    }

    static Case threeDimensionsOfAnyLength() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            int[][][] cube = new int[i % 3][i / 3 % 3][i / 9 % 3];
            int next = i;
            for (int[][] plane : cube) {
                for (int[] row : plane) {
                    for (int k = 0; k < row.length; k++) row[k] += next++;
                }
            }
            for (int[][] plane : cube) {
                for (int[] row : plane) out[i] = mix(out[i] + plane.length, sum(row));
            }
        }, out);
    }

    static Case lastDimensionLeftOpen() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            int[][][] rows = new int[2][1 + i % 2][];
            rows[i / 2 % 2][0] = new int[] {i};
            if (i % 3 == 0) rows[1] = rows[0];
            out[i] = rows[1][0] == null ? -rows[1].length : rows[1][0][0];
        }, out);
    }

    record Item(int weight) {}

    static Case scratchArrayOfOldAndNewObjects() {
        Item[] old = filled(new Item[N], Item::new);
        int[] out = new int[N];
        return Case.of(N, i -> {
            Item[] bag = new Item[2 + i % 4];
            for (int k = 1; k < bag.length; k++) bag[k] = k % 2 == 0 ? old[(i + k) % N] : new Item(k * i);
            for (Item item : bag) out[i] = mix(out[i], item == null ? -1 : item.weight());
        }, out);
    }

    static Case indexPastAConstantLength() {
        int[] out = new int[N];
        return Case.throwing(N, i -> {
            int[] three = {1, 2, 3};
            out[i]++;
            out[i] += three[i / 60];
        }, out);
    }

    static Case storePastAVaryingLength() {
        int[] out = new int[N];
        return Case.throwing(N, i -> {
            int[] scratch = new int[i == 99 ? 2 : 3 + i % 2];
            for (int k = 0; k < 3; k++) scratch[k] = ++out[i];
            out[i] = sum(scratch);
        }, out);
    }

    static Case negativeLengthOfAnUnusedArray() {
        int[] out = new int[N];
        return Case.throwing(N, i -> {
            out[i]++;
            long[] unused = new long[i == 77 ? -5 : 1];
            out[i]++;
        }, out);
    }

    static Case negativeInnerLengthUnderAnEmptyOuterOne() {
        int[] out = new int[N];
        return Case.throwing(N, i -> out[i] = new int[i % 2][i == 120 ? -1 : 2].length, out);
    }

    /** The JVM gives frames only to its first few such errors, so the oracle cannot compare them. */
    @InEachWay
    void aLengthThatNoHeapHolds(Device device) {
        int[] out = new int[N];
        assertThrows(OutOfMemoryError.class, () -> device.forEach(N, i -> {
            out[i]++;
            long[] scratch = new long[i == 50 ? Integer.MAX_VALUE : 2];
            scratch[i % 2] = i;
            out[i] += (int) scratch[1];
        }));
        assertArrayEquals(new int[] {1, 50, 1}, Arrays.copyOfRange(out, 48, 51));
    }

    static Case oneItemNeedsFarMoreThanTheRest() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            out[i]++;
            int[] scratch = new int[i == 130 ? 3_000_000 : 4];
            scratch[scratch.length - 1 - i % 2] = i;
            out[i] += scratch[scratch.length - 1] + scratch.length;
        }, out).handingBack(1);
    }

    private static synchronized void doubleOnJvm(int[] values) {
        for (int k = 0; k < values.length; k++) values[k] *= 2;
    }

    /** Later windows of items use the same heap, and must not do so before these contents have been read. */
    static Case keepsItsContentsWhenHandedBackFromAMiddleWindow() {
        int[] out = new int[100_000], few = new int[100];
        return Case.of(out.length, i -> {
            int[] scratch = new int[1 + i % 6];
            for (int k = 0; k < scratch.length; k++) scratch[k] = i + ++out[i];
            if (i % 1000 == 0) few[i / 1000] += i;
            if (i % 45_001 == 45_000) doubleOnJvm(scratch);
            out[i] = sum(scratch);
        }, out, few).leaving(2);
    }

    static Case keepsItsContentsWhenHandedBack() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            int[] scratch = new int[1 + i % 6];
            int[][] twice = {scratch, scratch};
            for (int k = 0; k < scratch.length; k++) scratch[k] = i + ++out[i];
            if (i % 29 == 4) doubleOnJvm(twice[i % 2]);
            out[i] = sum(twice[0]) + sum(scratch);
        }, out).leaving(7);
    }
}
