package dev.sunda.demo;

import dev.sunda.Resident;
import dev.sunda.Sunda;
import java.util.Arrays;
import java.util.Random;

/**
 * Runs k-means until no point changes its cluster. The points stay on the device, and only sums come back. Those have
 * the same bits everywhere, so every device takes the same rounds to the same centres.
 */
public final class Clusters {
    private static final int POINTS = 1_000_000, CLUSTERS = 6;

    private final float[] x = new float[POINTS], y = new float[POINTS];
    private final int[] cluster = new int[POINTS];
    private final float[] centreX, centreY;

    public static void main(String[] args) {
        System.out.println();
        System.out.printf("Find %d clusters in %,d points%n", CLUSTERS, POINTS);
        new Clusters().converge();
    }

    /** The points lie in overlapping clouds round a circle, and the first few are the first centres. */
    private Clusters() {
        Random random = new Random(1);
        for (int i = 0; i < POINTS; i++) {
            double angle = 2 * Math.PI * i / CLUSTERS;
            x[i] = (float) (4 * Math.cos(angle) + random.nextGaussian());
            y[i] = (float) (4 * Math.sin(angle) + random.nextGaussian());
        }
        centreX = Arrays.copyOf(x, CLUSTERS);
        centreY = Arrays.copyOf(y, CLUSTERS);
    }

    @SuppressWarnings("try")
    private void converge() {
        long start = System.nanoTime();
        int rounds = 0;
        try (Resident scope = Sunda.resident(x, y, cluster)) {
            for (; Sunda.reduceInt(POINTS, 0, i -> nearest(i) == cluster[i] ? 0 : 1, Integer::sum) > 0; rounds++) {
                Sunda.forEach(POINTS, i -> cluster[i] = nearest(i));
                for (int k = 0; k < CLUSTERS; k++) {
                    moveCentre(k);
                }
            }
        }
        System.out.printf("  converged after %d rounds and %d ms, at", rounds, (System.nanoTime() - start) / 1_000_000);
        for (int k = 0; k < CLUSTERS; k++) {
            System.out.printf(" (%.2f, %.2f)", centreX[k], centreY[k]);
        }
        System.out.println();
    }

    private int nearest(int point) {
        int best = 0;
        float least = Float.POSITIVE_INFINITY;
        for (int k = 0; k < CLUSTERS; k++) {
            float dx = x[point] - centreX[k], dy = y[point] - centreY[k], distance = dx * dx + dy * dy;
            if (distance < least) {
                least = distance;
                best = k;
            }
        }
        return best;
    }

    private void moveCentre(int k) {
        int size = Sunda.reduceInt(POINTS, 0, i -> cluster[i] == k ? 1 : 0, Integer::sum);
        if (size > 0) {
            centreX[k] = sum(x, k) / size;
            centreY[k] = sum(y, k) / size;
        }
    }

    private float sum(float[] coordinates, int k) {
        return Sunda.reduceFloat(POINTS, 0, i -> cluster[i] == k ? coordinates[i] : 0, Float::sum);
    }
}
