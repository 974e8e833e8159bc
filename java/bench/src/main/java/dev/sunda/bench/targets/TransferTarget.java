package dev.sunda.bench.targets;

import static dev.sunda.bench.GpuTimes.SMALL_ITEMS;
import static dev.sunda.bench.RandomArrays.floats;

import dev.sunda.Sunda;
import dev.sunda.bench.targets.Run.Job;
import java.io.IOException;
import java.util.List;
import java.util.function.Supplier;

/**
 * Launches whose kernels take next to no time: small ones in microseconds, and in GB/s those that only send a large
 * array or only bring one back.
 */
public final class TransferTarget {
    private static final int LARGE = 64 << 20, QUICK_LARGE = 1024;

    public static void main(String[] args) throws IOException, InterruptedException {
        Run run = Run.of(args);
        Supplier<Job> saxpy = () -> {
            float[] x = floats(SMALL_ITEMS, 1), y = floats(SMALL_ITEMS, 2), out = new float[SMALL_ITEMS];
            return new Job(() -> Sunda.forEach(SMALL_ITEMS, i -> out[i] = 2.5f * x[i] + y[i]), x, y, out);
        };
        Run.print("residentLaunch.sunda", run.micros(saxpy, true));
        Run.print("smallLaunch.sunda", run.micros(saxpy, false));

        int n = run.size(LARGE, QUICK_LARGE);
        long bytes = (long) Float.BYTES * n;
        float[] large = floats(n, 3);
        Run.print("upload.sunda", bytes / 1e3 / run.micros(() -> {
            float[] total = new float[1];
            return new Job(() -> total[0] = Sunda.reduceFloat(n, 0, i -> large[i], Float::sum), total);
        }, false));
        Run.print("download.sunda", bytes / 1e3 / run.micros(() -> {
            int[] out = new int[n];
            return new Job(() -> Sunda.forEach(n, i -> out[i] = i), out);
        }, false));
        run.runPeer("copies", bytes, List.of());
    }

    private TransferTarget() {}
}
