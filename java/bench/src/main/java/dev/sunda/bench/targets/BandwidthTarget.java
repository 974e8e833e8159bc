package dev.sunda.bench.targets;

import static dev.sunda.bench.RandomArrays.floats;

import dev.sunda.Sunda;
import dev.sunda.bench.targets.Run.Job;
import java.io.IOException;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Supplier;

/**
 * Resident jobs that memory bounds, in GB/s. Each large array counts once if the job reads it and once if it writes it,
 * however many passes Sunda makes. An array is five times as large as an H100's cache.
 */
public final class BandwidthTarget {
    private static final int SIDE = 8192, QUICK_SIDE = 16;

    public static void main(String[] args) throws IOException, InterruptedException {
        Run run = Run.of(args);
        int n = run.size(SIDE, QUICK_SIDE);
        float[] w = floats(n * n, 1), v = floats(n * n, 2), x = floats(n, 3);
        long bytes = (long) Float.BYTES * w.length;

        time(run, "rows", bytes, () -> {
            float[] y = new float[n];
            return new Job(() -> Sunda.forEach(n, row -> {
                float sum = 0;
                for (int j = 0; j < n; j++) sum += w[row * n + j] * x[j];
                y[row] = sum;
            }), w, x, y);
        });
        time(run, "nestedRows", bytes, () -> {
            float[] y = new float[n];
            return new Job(() -> Sunda.forEach(n,
                    row -> y[row] = Sunda.reduceFloat(n, 0, j -> w[row * n + j] * x[j], Float::sum)), w, x, y);
        });
        time(run, "dot", 2 * bytes, () -> {
            float[] total = new float[1];
            return new Job(() -> total[0] = Sunda.reduceFloat(w.length, 0, i -> w[i] * v[i], Float::sum), w, v, total);
        });
        time(run, "scan", 2 * bytes, () -> {
            int[] sums = new SplittableRandom(4).ints(w.length).toArray();
            return new Job(() -> Sunda.parallelPrefix(sums, Integer::sum), sums);
        });
        time(run, "stencil", 2 * bytes, () -> {
            float[] next = new float[w.length];
            return new Job(() -> Sunda.forEach(n - 2, n - 2, (column, row) -> {
                int at = (row + 1) * n + column + 1;
                next[at] = (w[at - 1] + w[at + 1] + w[at - n] + w[at + n]) / 4;
            }), w, next);
        });
        run.runPeer("memory", bytes, List.of());
    }

    private static void time(Run run, String name, long bytes, Supplier<Job> factory) {
        Run.print(name + ".sunda", bytes / 1e3 / run.micros(factory, true));
    }

    private BandwidthTarget() {}
}
