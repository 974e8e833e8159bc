package example;

import dev.sunda.Placement;
import dev.sunda.Sunda;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;

/**
 * Labels each point with the nearest of some centres, and prints how many each centre got. A record is a block of
 * points, as x, y, z, x, y, z and so on. The arguments are the numbers of blocks, points in a block, and centres.
 */
public final class NearestCentres {
    public static void main(String[] args) {
        int blockCount = Integer.parseInt(args[0]), blockSize = Integer.parseInt(args[1]);
        int centreCount = Integer.parseInt(args[2]);
        float[] centres = randomPoints(-1, centreCount);
        try (JavaSparkContext spark = new JavaSparkContext(new SparkConf().setAppName("Nearest centres"))) {
            JavaRDD<float[]> blocks = spark.parallelize(IntStream.range(0, blockCount).boxed().toList())
                    .map(seed -> randomPoints(seed, blockSize));
            long[] sizes = sizes(blocks.map(points -> label(points, centres)), centreCount);
            System.out.println("sizes: " + Arrays.toString(sizes));
        }
    }

    @SuppressWarnings("try")
    static int[] label(float[] points, float[] centres) {
        int[] labels = new int[points.length / 3];
        try (Placement placement = Tasks.place()) {
            Sunda.forEach(labels.length, i -> labels[i] = nearest(points, i, centres));
        }
        return labels;
    }

    static int nearest(float[] points, int point, float[] centres) {
        float x = points[3 * point], y = points[3 * point + 1], z = points[3 * point + 2];
        float least = Float.POSITIVE_INFINITY;
        int nearest = 0;
        for (int centre = 0; centre < centres.length / 3; centre++) {
            float dx = x - centres[3 * centre], dy = y - centres[3 * centre + 1], dz = z - centres[3 * centre + 2];
            float distance = dx * dx + dy * dy + dz * dz;
            if (distance < least) {
                least = distance;
                nearest = centre;
            }
        }
        return nearest;
    }

    static long[] sizes(JavaRDD<int[]> blocks, int centreCount) {
        return blocks.aggregate(new long[centreCount], (sizes, labels) -> {
            for (int label : labels) sizes[label]++;
            return sizes;
        }, (sizes, more) -> {
            Arrays.setAll(sizes, centre -> sizes[centre] + more[centre]);
            return sizes;
        });
    }

    static float[] randomPoints(long seed, int count) {
        Random random = new Random(seed);
        float[] points = new float[3 * count];
        for (int i = 0; i < points.length; i++) points[i] = random.nextFloat();
        return points;
    }

    private NearestCentres() {}
}
