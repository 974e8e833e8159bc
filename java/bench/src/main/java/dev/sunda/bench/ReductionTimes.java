package dev.sunda.bench;

import dev.sunda.Sunda;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import java.util.function.DoubleSupplier;
import java.util.stream.IntStream;

/** Times reductions beside tuned C, whose library is the argument, and beside streams; and a scan beside the JDK's. */
public final class ReductionTimes {
    private static final int COUNT = 16 << 20, TURNS = 8, RUNS = 12;

    /** OpenMP's threads spin for a while after their work, and must not take a core from the next contender. */
    private static final long REST_MILLIS = 50;

    private static native float dotInC(float[] x, float[] y, int count);

    private static native float minInC(float[] x, int count);

    public static void main(String[] args) throws InterruptedException {
        System.load(Path.of(args[0]).toAbsolutePath().toString());
        float[] x = new float[COUNT], y = new float[COUNT];
        Random random = new Random(1);
        for (int i = 0; i < COUNT; i++) {
            x[i] = 1 + random.nextFloat();
            y[i] = random.nextFloat();
        }
        System.out.printf("%nOver %,d elements; %s%n", COUNT, Machine.describe());
        System.out.printf("%-12s %9s %9s %13s %9s %13s%n", "job", "Sunda, ms", "JDK, ms", "speed over it", "C, ms",
                "speed over it");
        compare("dot product",
                () -> Sunda.reduceFloat(COUNT, 0, i -> x[i] * y[i], Float::sum),
                () -> IntStream.range(0, COUNT).parallel().mapToDouble(i -> x[i] * y[i]).reduce(0, Double::sum),
                () -> dotInC(x, y, COUNT));
        compare("minimum",
                () -> Sunda.reduceFloat(COUNT, Float.POSITIVE_INFINITY, i -> x[i], Math::min),
                () -> IntStream.range(0, COUNT).parallel().mapToDouble(i -> x[i]).min().orElseThrow(),
                () -> minInC(x, COUNT));
        int[] ours = random.ints(COUNT).toArray(), theirs = ours.clone();
        compare("prefix sum", () -> {
            Sunda.parallelPrefix(ours, Integer::sum);
            return ours[COUNT - 1];
        }, () -> {
            Arrays.parallelPrefix(theirs, Integer::sum);
            return theirs[COUNT - 1];
        });
    }

    /** Takes the best time of each, turn by turn. Sunda comes first. */
    private static void compare(String job, DoubleSupplier... contenders) throws InterruptedException {
        double[] millis = new double[contenders.length], results = millis.clone();
        Arrays.fill(millis, Double.POSITIVE_INFINITY);
        for (int turn = 0; turn < TURNS; turn++) {
            for (int k = 0; k < contenders.length; k++) {
                Thread.sleep(REST_MILLIS);
                for (int run = 0; run < RUNS; run++) {
                    long start = System.nanoTime();
                    results[k] = contenders[k].getAsDouble();
                    millis[k] = Math.min(millis[k], (System.nanoTime() - start) / 1e6);
                }
            }
        }
        System.out.printf("%-12s %9.2f", job, millis[0]);
        for (int k = 1; k < contenders.length; k++) {
            if (Math.abs(results[k] - results[0]) > 1e-3 * Math.abs(results[0])) {
                throw new AssertionError(job + " gave " + Arrays.toString(results));
            }
            System.out.printf(" %9.2f %13.2f", millis[k], millis[k] / millis[0]);
        }
        System.out.println();
    }

    private ReductionTimes() {}
}
