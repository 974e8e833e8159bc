package dev.sunda.behaviour.harness;

import java.util.Arrays;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;

/** Fresh arrays of mixed ordinary and edge values. The same arguments always give the same contents. */
public final class Samples {
    public static boolean[] booleans(int length) {
        return (boolean[]) Primitive.BOOLEAN.samples(length, 1);
    }

    public static byte[] bytes(int length) {
        return (byte[]) Primitive.BYTE.samples(length, 2);
    }

    public static short[] shorts(int length) {
        return (short[]) Primitive.SHORT.samples(length, 3);
    }

    public static char[] chars(int length) {
        return (char[]) Primitive.CHAR.samples(length, 4);
    }

    public static int[] ints(int length) {
        return (int[]) Primitive.INT.samples(length, 5);
    }

    public static long[] longs(int length) {
        return (long[]) Primitive.LONG.samples(length, 6);
    }

    public static float[] floats(int length) {
        return (float[]) Primitive.FLOAT.samples(length, 7);
    }

    public static double[] doubles(int length) {
        return (double[]) Primitive.DOUBLE.samples(length, 8);
    }

    /** Values from 0 to {@code bound - 1}, in no pattern. */
    public static int[] below(int bound, int length) {
        return new Random(9).ints(length, 0, bound).toArray();
    }

    /** Each index below {@code length} once, shuffled. */
    public static int[] permutation(int length) {
        Random random = new Random(10);
        int[] order = new int[length];
        for (int k = 0; k < length; k++) {
            int other = random.nextInt(k + 1);
            order[k] = order[other];
            order[other] = k;
        }
        return order;
    }

    /** Rows of distinct values. A negative length gives a null row. */
    public static int[][] rows(int count, IntUnaryOperator lengthOfRow) {
        int[][] rows = new int[count][];
        for (int row = 0; row < count; row++) {
            int length = lengthOfRow.applyAsInt(row);
            if (length < 0) continue;
            rows[row] = new int[length];
            for (int k = 0; k < length; k++) rows[row][k] = row * 10_007 + k * 13 + 1;
        }
        return rows;
    }

    /** Fills {@code array} with what {@code element} makes of each index, and returns it. */
    public static <T> T[] filled(T[] array, IntFunction<? extends T> element) {
        Arrays.setAll(array, element);
        return array;
    }

    private Samples() {}
}
