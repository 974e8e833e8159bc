package dev.sunda.bench;

import java.util.SplittableRandom;

/** Inputs that are the same in every run. */
final class RandomArrays {
    static float[] floats(int n, float low, float high, long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        float[] values = new float[n];
        for (int i = 0; i < n; i++) values[i] = (float) random.nextDouble(low, high);
        return values;
    }

    static double[] doubles(int n, double low, double high, long seed) {
        return new SplittableRandom(seed).doubles(n, low, high).toArray();
    }

    private RandomArrays() {}
}
