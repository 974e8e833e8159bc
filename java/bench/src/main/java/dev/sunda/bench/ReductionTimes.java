package dev.sunda.bench;

import dev.sunda.Sunda;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import java.util.function.DoubleSupplier;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/** Times reductions beside tuned C, whose library is the argument, and beside streams; and a scan beside the JDK's. */
public final class ReductionTimes {
    private static final int COUNT = 16 << 20, TURNS = 21, RUNS = 12;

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

    /** Sunda comes first. Ratios are taken within a turn, since the memory's speed drifts from one to the next. */
    private static void compare(String job, DoubleSupplier... contenders) throws InterruptedException {
        double[][] millis = new double[contenders.length][TURNS];
        double[] results = new double[contenders.length];
        for (int turn = 0; turn < TURNS; turn++) {
            for (int k = 0; k < contenders.length; k++) {
                Thread.sleep(REST_MILLIS);
                millis[k][turn] = Double.POSITIVE_INFINITY;
                for (int run = 0; run < RUNS; run++) {
                    long start = System.nanoTime();
                    results[k] = contenders[k].getAsDouble();
                    millis[k][turn] = Math.min(millis[k][turn], (System.nanoTime() - start) / 1e6);
                }
            }
        }
        System.out.printf("%-12s %9.2f", job, median(turn -> millis[0][turn]));
        for (int k = 1; k < contenders.length; k++) {
            if (Math.abs(results[k] - results[0]) > 1e-3 * Math.abs(results[0])) {
                throw new AssertionError(job + " gave " + Arrays.toString(results));
            }
            double[] peer = millis[k];
            System.out.printf(" %9.2f %13.2f", median(turn -> peer[turn]), median(turn -> peer[turn] / millis[0][turn]));
        }
        System.out.println();
    }

    private static double median(IntToDoubleFunction ofTurn) {
        return IntStream.range(0, TURNS).mapToDouble(ofTurn).sorted().toArray()[TURNS / 2];
    }

    private ReductionTimes() {}
}
