package dev.sunda.behaviour.data;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.below;
import static dev.sunda.behaviour.harness.Samples.bytes;
import static dev.sunda.behaviour.harness.Samples.doubles;
import static dev.sunda.behaviour.harness.Samples.floats;
import static dev.sunda.behaviour.harness.Samples.ints;
import static dev.sunda.behaviour.harness.Samples.longs;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import org.junit.jupiter.api.Tag;

/** Flat arrays: the order of loads and stores, aliases, and references as values. */
@Tag("behaviour")
@Tag("every-device")
public class MemoryTest extends CaseSuite {
    static Case elementsPastTheLastItemAreUntouched(int n) {
        byte[] narrow = bytes(n + 70);
        long[] wide = longs(n + 70);
        return Case.of(n, i -> wide[i + 3] = ++narrow[i + 3], narrow, wide);
    }

    static Case offsetsMadeOfCapturedValuesAndLengths(int n) {
        int start = n % 11, row = 3, width = n + 1;
        byte back = -2;
        int[] in = ints(4 * width + start), out = ints(3 * n + start);
        return Case.of(n, i -> {
            out[start + 2 * i + 1] = in[row * width + i + back] + in[in.length - 1 - i] + in[(start << 1) - start];
            out[out.length - 1 - i] += in[(i + start) * 3 - 2 * start];
        }, out);
    }

    static Case capturedOffsetsThatWrapAround(int n) {
        int low = Integer.MIN_VALUE, high = Integer.MAX_VALUE, root = 1 << 16;
        long[] in = longs(n + 1), out = longs(n);
        return Case.of(n, i -> {
            out[low + i + low] = in[high + i + high + 3] + in[root * root + i];
            // Only for odd items does the product wrap into the array.
            if (i % 2 == 1) out[i] += in[low + i * (Integer.MIN_VALUE + 1)];
        }, out);
    }

    static Case aCapturedOffsetThatFitsOnlySomeLaunches(int n) {
        int start = n % 3;
        int[] in = ints(n + 1), out = new int[n];
        return Case.of(n, i -> out[i] = in[start + i], out).throwingIf(start == 2);
    }

    static Case maskedAccessesThatWouldFallOffBothEnds(int n) {
        int[] in = ints(n / 2), out = ints(n / 2);
        return Case.of(n, i -> {
            if (i >= 3 && i - 3 < in.length) out[i - 3] = in[in.length + 2 - i];
        }, out);
    }

    static Case emptyAndNullArraysInBranchesNotTaken(int n) {
        int[] empty = {}, missing = null, never = below(2, n), out = new int[n];
        int[][] noRows = {}, missingRows = null;
        return Case.of(n, i -> {
            if (never[i] > 1) missing[i] = empty[i] + missing.length + noRows[0][i] + missingRows[i][0];
            if (n < 0) empty[0] = missing[0];
            out[i] = (missing == null ? 1 : missing[0]) + (i < empty.length ? empty[i] : 2) + noRows.length;
        }, out);
    }

    static Case anArrayThatIsNullAtSomeLaunches(int n) {
        double[] weights = n % 2 == 0 ? null : doubles(n), out = new double[n];
        return Case.of(n, i -> out[i] = weights != null ? weights[i] : i, out);
    }

    static Case oneItemStoresToAUniformIndex(int n) {
        long[] out = new long[3];
        return Case.of(n, i -> {
            if (i == n * 2 / 3) out[1] += i + 1;
            if (i < 0) out[2] = 1;
        }, out);
    }

    static Case everyItemStoresTheSameValue(int n) {
        boolean[] seen = new boolean[8];
        int[] in = below(6, n);
        return Case.of(n, i -> {
            seen[7] = true;
            seen[in[i]] = true;
        }, seen);
    }

    static Case interleavedChannels(int n) {
        byte[] rgb = bytes(3 * n), rgba = bytes(4 * n);
        return Case.of(n, i -> {
            for (int c = 0; c < 3; c++) rgba[4 * i + 2 - c] = rgb[3 * i + c];
        }, rgba);
    }

    static Case loadsSeeTheItemsOwnStores(int n) {
        int[] which = below(2, n), out = ints(2 * n);
        return Case.of(n, i -> {
            int before = out[2 * i];
            out[2 * i + which[i]] = i;
            out[2 * i + 1] += out[2 * i] - before;
        }, out);
    }

    static Case sortsItsOwnSegment(int n) {
        int[] data = ints(6 * n);
        return Case.of(n, i -> {
            for (int k = 6 * i + 1; k < 6 * i + 6; k++) {
                int value = data[k], at = k;
                for (; at > 6 * i && data[at - 1] > value; at--) data[at] = data[at - 1];
                data[at] = value;
            }
        }, data);
    }

    static Case indexArithmeticOverflowsBackIntoRange(int n) {
        int[] in = ints(2 * n), out = new int[n];
        int top = Integer.MAX_VALUE, bottom = Integer.MIN_VALUE;
        return Case.of(n, i -> out[i + top + top + 2] =
                mix(mix(in[i + bottom + bottom], in[i * (bottom + 1) * 2]), in[(int) (i + (1L << 32))]), out);
    }

    static Case indicesThatWrapInANarrowType(int n) {
        int[] table = ints(65536), out = new int[n];
        return Case.of(n, i -> out[i] =
                mix(mix(table[(byte) (i + 123) + 128], table[(char) (i - 5)]), table[i + 11 & 15]), out);
    }

    static Case clampedStencil(int n) {
        float[] in = floats(n), out = new float[n];
        return Case.of(n, i -> out[i] = in[Math.max(i - 2, 0)] - in[i] + in[Math.min(i + 1, n - 1)], out);
    }

    static Case wrappedStencil(int n) {
        int[] in = ints(n), out = new int[n];
        return Case.of(n, i -> out[i] = mix(mix(in[(i + 1) % n], in[Math.floorMod(i - 3, n)]), in[i ^ i & 1]), out);
    }

    static Case oneArrayUnderTwoNames(int n) {
        int[] first = new int[n], second = first;
        return Case.of(n, i -> {
            first[i] = i;
            second[i] += 5;
            first[i] *= second[i];
        }, first);
    }

    static Case aliasedAtSomeLaunchesOnly(int n) {
        int[] in = ints(n), out = n % 2 == 0 ? in : new int[n];
        return Case.of(n, i -> {
            for (int k = 0; k < 3; k++) out[i] += in[i] + 1;
        }, in, out);
    }

    static Case uniformLoadOfAnElementThatTheItemWrites() {
        int[] written = new int[1], read = written;
        return Case.of(1, i -> {
            for (int k = 0; k < 5; k++) written[i] += read[0] + 1;
        }, written);
    }

    static Case arraysChosenByACondition(int n) {
        int[] even = ints(n), odd = ints(n + 5), low = new int[n], high = new int[n];
        return Case.of(n, i -> {
            int[] from = i % 2 == 0 ? even : odd, to = n > 20 ? high : low;
            to[i] = from[from.length - 1 - i];
            (i % 3 == 0 ? low : high)[i] += from.length;
        }, low, high);
    }

    static Case chosenArrayIsNullForOtherItems(int n) {
        long[] in = longs(n), out = new long[n];
        return Case.of(n, i -> {
            long[] maybe = null;
            if (i % 3 != 0) maybe = in;
            out[i] = maybe == null ? -1 : maybe[i];
        }, out);
    }

    static Case arraysSwappedInALoop(int n) {
        int[] a = ints(n), b = new int[n];
        return Case.of(n, i -> {
            int[] from = a, to = b;
            for (int k = 0; k < n % 3 + i % 4; k++) {
                to[i] = from[i] * 3 + k;
                int[] spare = from;
                from = to;
                to = spare;
            }
            from[i]++;
        }, a, b);
    }

    static Case arrayReturnedByACallee(int n) {
        int[] a = new int[n], b = new int[n + n % 2];
        return Case.of(n, i -> longer(a, i % 2 == 0 ? b : null)[i] = i + 1, a, b);
    }

    private static int[] longer(int[] a, int[] b) {
        return b == null || a.length >= b.length ? a : b;
    }

    static Case referencesCompared(int n) {
        int[] a = new int[2], sameOrEqual = n % 2 == 0 ? a : new int[2], missing = null, out = new int[n];
        int[] empty = {}, otherEmpty = {};
        return Case.of(n, i -> {
            int[] chosen = i % 3 == 0 ? a : i % 3 == 1 ? sameOrEqual : null;
            out[i] = (a == sameOrEqual ? 1 : 0) | (chosen != a ? 2 : 0) | (chosen == missing ? 4 : 0)
                    | (empty == otherEmpty ? 8 : 0) | (empty != missing ? 16 : 0);
        }, out);
    }
}
