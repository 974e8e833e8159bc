package dev.sunda.internal;

import dev.sunda.IntBiConsumer;
import java.util.Arrays;
import java.util.function.IntPredicate;

/**
 * What kernels run in place of {@code Arrays.sort}, which the compiler finds by its descriptor. A short range goes
 * through a sorting network, whose branches do not depend on the elements, so lanes and a GPU's threads stay in step.
 * All else is left to the JDK, including the exceptions and the order among NaNs.
 */
final class DeviceSorts {
    /** Past this, a network's extra comparisons cost scalar code more than mispredicted branches do. */
    private static final int LONGEST = 256;

    static void sort(int[] a) {
        if (a == null || !trySort(a, 0, a.length)) Arrays.sort(a);
    }

    static void sort(int[] a, int from, int to) {
        if (a == null || !trySort(a, from, to)) Arrays.sort(a, from, to);
    }

    private static boolean trySort(int[] a, int from, int to) {
        return trySort(a.length, from, to, i -> true, i -> a[i] < a[i - 1], (i, j) -> {
            int left = a[i], right = a[j];
            a[i] = right < left ? right : left;
            a[j] = right < left ? left : right;
        });
    }

    static void sort(long[] a) {
        if (a == null || !trySort(a, 0, a.length)) Arrays.sort(a);
    }

    static void sort(long[] a, int from, int to) {
        if (a == null || !trySort(a, from, to)) Arrays.sort(a, from, to);
    }

    private static boolean trySort(long[] a, int from, int to) {
        return trySort(a.length, from, to, i -> true, i -> a[i] < a[i - 1], (i, j) -> {
            long left = a[i], right = a[j];
            a[i] = right < left ? right : left;
            a[j] = right < left ? left : right;
        });
    }

    static void sort(float[] a) {
        if (a == null || !trySort(a, 0, a.length)) Arrays.sort(a);
    }

    static void sort(float[] a, int from, int to) {
        if (a == null || !trySort(a, from, to)) Arrays.sort(a, from, to);
    }

    private static boolean trySort(float[] a, int from, int to) {
        return trySort(a.length, from, to, i -> isPlain(a[i]), i -> a[i] < a[i - 1], (i, j) -> {
            float left = a[i], right = a[j];
            a[i] = right < left ? right : left;
            a[j] = right < left ? left : right;
        });
    }

    static void sort(double[] a) {
        if (a == null || !trySort(a, 0, a.length)) Arrays.sort(a);
    }

    static void sort(double[] a, int from, int to) {
        if (a == null || !trySort(a, from, to)) Arrays.sort(a, from, to);
    }

    private static boolean trySort(double[] a, int from, int to) {
        return trySort(a.length, from, to, i -> isPlain(a[i]), i -> a[i] < a[i - 1], (i, j) -> {
            double left = a[i], right = a[j];
            a[i] = right < left ? right : left;
            a[j] = right < left ? left : right;
        });
    }

    /** Whether {@code <} puts it where the JDK would. */
    private static boolean isPlain(double value) {
        return value == value & Double.doubleToRawLongBits(value) != Long.MIN_VALUE;
    }

    /**
     * This is Batcher's merge exchange, from section 5.2.2 of Knuth's <i>Sorting and Searching</i>.
     *
     * @param falls whether an element is less than the one before it
     * @param order puts the lesser of two elements first
     * @return false if it has left the range to the JDK
     */
    private static boolean trySort(
            int length, int from, int to, IntPredicate isPlain, IntPredicate falls, IntBiConsumer order) {
        int count = to - from;
        if (from < 0 || to < from || to > length || count > LONGEST) return false;
        if (count < 2) return true;
        boolean arePlain = isPlain.test(from), isSorted = true;
        for (int i = from + 1; i < to; i++) {
            arePlain &= isPlain.test(i);
            isSorted &= !falls.test(i);
        }
        if (!arePlain || isSorted) return arePlain;

        int top = Integer.highestOneBit(count - 1);
        for (int bit = top; bit > 0; bit >>= 1) {
            // A pass pairs each index that has this value at the bit with the one that is so much further on.
            for (int reach = 2 * top; reach > bit; reach >>= 1) {
                int value = reach > top ? 0 : bit, distance = reach > top ? bit : reach - bit;
                for (int i = value; i < count - distance; i = (i | bit) + 1 & ~bit | value) {
                    order.accept(from + i, from + i + distance);
                }
            }
        }
        return true;
    }

    private DeviceSorts() {}
}
