package dev.sunda.bench.targets;

import static dev.sunda.bench.RandomArrays.floats;

import dev.sunda.IntBiConsumer;
import dev.sunda.Sunda;
import dev.sunda.bench.Outputs;
import dev.sunda.bench.targets.Run.Job;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A plain product of resident matrices of floats, with and without {@code Math.fma}, beside cuBLAS. In GFLOP/s. */
public final class ProductTarget {
    public static final int SIDE = 4096;
    private static final int QUICK_SIDE = 16;
    /** The rows that the JVM computes together, for the sake of the cache. */
    private static final int BAND = 16;
    /** At the full size, another order of the sums stays within this, and TF32's shorter operands do not. */
    private static final double PEER_TOLERANCE = 1e-3;

    public static void main(String[] args) throws IOException, InterruptedException {
        Run run = Run.of(args);
        int n = run.size(SIDE, QUICK_SIDE);
        float[] a = floats(n * n, 1), b = floats(n * n, 2), c = new float[n * n];
        Job fused = new Job(() -> Sunda.forEach(n, n, fused(a, b, c, n)), a, b, c);
        Job unfused = new Job(() -> Sunda.forEach(n, n, unfused(a, b, c, n)), a, b, c);
        double kiloflops = 2e-3 * n * n * n;
        float[] expected = onTheJvm(a, b, n, true);
        Run.print("fused.sunda", kiloflops / run.micros(fused, true, expected));
        Run.print("unfused.sunda", kiloflops / run.micros(unfused, true, onTheJvm(a, b, n, false)));

        Path result = Path.of("c");
        List<String> files = List.of(ArrayFiles.append(Path.of("a"), a), ArrayFiles.append(Path.of("b"), b), "c");
        run.runPeer("product", n, Stream.concat(files.stream(), run.cublas().stream()).toList());
        if (Files.exists(result)) {
            ArrayFiles.read(result, c);
            Outputs.check(expected, c, PEER_TOLERANCE);
        }
    }

    public static IntBiConsumer fused(float[] a, float[] b, float[] c, int n) {
        return (j, i) -> {
            float sum = 0;
            for (int k = 0; k < n; k++) sum = Math.fma(a[i * n + k], b[k * n + j], sum);
            c[i * n + j] = sum;
        };
    }

    public static IntBiConsumer unfused(float[] a, float[] b, float[] c, int n) {
        return (j, i) -> {
            float sum = 0;
            for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        };
    }

    /** Each sum has the lambdas' order, but the loops have one that takes the JVM seconds and not minutes. */
    private static float[] onTheJvm(float[] a, float[] b, int n, boolean isFused) {
        float[] c = new float[n * n];
        IntStream.range(0, n / BAND).parallel().map(band -> band * BAND).forEach(top -> {
            float[][] sums = new float[BAND][n];
            float[] row = new float[n];
            for (int k = 0; k < n; k++) {
                System.arraycopy(b, k * n, row, 0, n);
                for (int i = 0; i < BAND; i++) addMultiple(a[(top + i) * n + k], row, sums[i], isFused);
            }
            for (int i = 0; i < BAND; i++) System.arraycopy(sums[i], 0, c, (top + i) * n, n);
        });
        return c;
    }

    private static void addMultiple(float factor, float[] row, float[] sums, boolean isFused) {
        for (int j = 0; j < sums.length; j++) {
            sums[j] = isFused ? Math.fma(factor, row[j], sums[j]) : sums[j] + factor * row[j];
        }
    }

    private ProductTarget() {}
}
