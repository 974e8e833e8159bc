package example;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.Function;

/** Times the example's job with and without Sunda, in turn, from the driver and over the same cached blocks. */
public final class JobTimes {
    private static final int BLOCKS_PER_CORE = 16, BLOCK_SIZE = 250_000, RUNS = 7;

    private record Run(long[] sizes, double millis) {}

    public static void main(String[] args) {
        try (JavaSparkContext spark = new JavaSparkContext(new SparkConf().setAppName("Times"))) {
            int cores = spark.defaultParallelism(), blockCount = BLOCKS_PER_CORE * cores;
            JavaRDD<float[]> blocks = spark.parallelize(IntStream.range(0, blockCount).boxed().toList(), 2 * cores)
                    .map(seed -> NearestCentres.randomPoints(seed, BLOCK_SIZE))
                    .cache();
            System.out.printf("%,d points on %d cores; ms for a job%n", blocks.count() * BLOCK_SIZE, cores);
            System.out.printf("%8s %12s %12s %12s %12s %9s%n",
                    "centres", "first plain", "first Sunda", "median plain", "median Sunda", "speed-up");
            for (int centreCount : new int[] {256, 16, 1024}) {
                compare(blocks, NearestCentres.randomPoints(-1, centreCount));
            }
        }
    }

    private static void compare(JavaRDD<float[]> blocks, float[] centres) {
        int centreCount = centres.length / 3;
        double[] plain = new double[RUNS], sunda = new double[RUNS];
        for (int run = 0; run < RUNS; run++) {
            Run without = time(blocks, points -> WithoutSunda.label(points, centres), centreCount);
            Run with = time(blocks, points -> NearestCentres.label(points, centres), centreCount);
            if (!Arrays.equals(without.sizes(), with.sizes())) {
                throw new AssertionError("the two jobs' results differ");
            }
            plain[run] = without.millis();
            sunda[run] = with.millis();
        }
        System.out.printf("%8d %12.0f %12.0f %12.0f %12.0f %9.1f%n",
                centreCount, plain[0], sunda[0], median(plain), median(sunda), median(plain) / median(sunda));
    }

    private static Run time(JavaRDD<float[]> blocks, Function<float[], int[]> label, int centreCount) {
        long start = System.nanoTime();
        long[] sizes = NearestCentres.sizes(blocks.map(label), centreCount);
        return new Run(sizes, (System.nanoTime() - start) / 1e6);
    }

    private static double median(double[] times) {
        return Arrays.stream(times).sorted().toArray()[times.length / 2];
    }

    private JobTimes() {}
}
