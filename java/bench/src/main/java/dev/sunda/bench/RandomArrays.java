package dev.sunda.bench;

import java.util.SplittableRandom;

/** Inputs that are the same in every run. */
public final class RandomArrays {
    public static float[] floats(int n, long seed) {
        return floats(n, -1, 1, seed);
    }

    static float[] floats(int n, float low, float high, long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        float[] values = new float[n];
        for (int i = 0; i < n; i++) values[i] = (float) random.nextDouble(low, high);
        return values;
    }

    static double[] doubles(int n, double low, double high, long seed) {
        return new SplittableRandom(seed).doubles(n, low, high).toArray();
    }

    public static double[][] matrix(int rows, int columns, long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        double[][] values = new double[rows][];
        for (int i = 0; i < rows; i++) values[i] = random.doubles(columns, -1, 1).toArray();
        return values;
    }

    private RandomArrays() {}
}
