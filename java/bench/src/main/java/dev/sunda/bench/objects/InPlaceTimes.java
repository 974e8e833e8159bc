package dev.sunda.bench.objects;

import static dev.sunda.bench.RandomArrays.floats;

import com.sun.management.ThreadMXBean;
import dev.sunda.Sunda;
import dev.sunda.bench.Machine;
import dev.sunda.bench.Outputs;
import dev.sunda.bench.RandomArrays;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** Shows whether a launch costs only what its items touch, however many objects its lambda can reach. */
public final class InPlaceTimes {
    private static final int ITEMS = 1000, TURNS = 21;
    private static final long WARM_UP_NANOS = 1_000_000_000, TURN_NANOS = 30_000_000;
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    /** The microseconds of a launch, and the bytes that all threads allocate for it. */
    private record Cost(double micros, double bytes) {}

    public static void main(String[] args) {
        System.out.printf("%nMedian time of a launch, and the heap that it allocates; %s%n", Machine.describe());
        heading("stream", "Sunda");
        table();
        map();
        heading("flat", "nested");
        smallLaunch();
        search();
    }

    private static void table() {
        float[][] table = rows(200_000, 16);
        int[] picks = new SplittableRandom(1).ints(ITEMS, 0, table.length).toArray();
        float[] sums = new float[ITEMS];
        besideStream("1,000 of 200,000 rows", sums, i -> {
            float sum = 0;
            for (float cell : table[picks[i]]) sum += cell;
            sums[i] = sum;
        });
    }

    private static void map() {
        Map<Integer, Float> prices = new HashMap<>();
        for (int key = 0; key < 5_000_000; key++) prices.put(key, key * 0.25f);
        int[] keys = new SplittableRandom(2).ints(ITEMS, 0, 6_000_000).toArray();
        float[] found = new float[ITEMS];
        besideStream("1,000 of 5 million keys", found, i -> {
            Float price = prices.get(keys[i]);
            found[i] = price == null ? -1 : price;
        });
    }

    private static void smallLaunch() {
        float[][] nested = rows(64, 8);
        float[] flat = flatten(nested), expected = new float[flat.length], out = new float[flat.length];
        compare("512 cells", expected, out,
                () -> Sunda.forEach(out.length, i -> expected[i] = 2.5f * flat[i]),
                () -> Sunda.forEach(out.length, i -> out[i] = 2.5f * nested[i / 8][i % 8]));
    }

    private static void search() {
        float[][] nested = rows(200_000, 384);
        float[] flat = flatten(nested), query = floats(384, -1);
        float[] expected = new float[nested.length], scores = new float[nested.length];
        compare("search of 200,000 rows", expected, scores, () -> Sunda.forEach(scores.length, i -> {
            float dot = 0;
            for (int k = 0; k < query.length; k++) dot += flat[i * query.length + k] * query[k];
            expected[i] = dot;
        }), () -> Sunda.forEach(scores.length, i -> {
            float dot = 0;
            for (int k = 0; k < query.length; k++) dot += nested[i][k] * query[k];
            scores[i] = dot;
        }));
    }

    private static float[][] rows(int count, int width) {
        return IntStream.range(0, count).mapToObj(row -> floats(width, row)).toArray(float[][]::new);
    }

    private static float[] flatten(float[][] rows) {
        int width = rows[0].length;
        float[] flat = new float[rows.length * width];
        for (int row = 0; row < rows.length; row++) System.arraycopy(rows[row], 0, flat, row * width, width);
        return flat;
    }

    private static void besideStream(String name, float[] out, IntConsumer body) {
        Runnable stream = () -> IntStream.range(0, out.length).parallel().forEach(body);
        stream.run();
        compare(name, out.clone(), out, stream, () -> Sunda.forEach(out.length, body));
    }

    private static void heading(String first, String second) {
        System.out.printf("%-24s %12s %12s %8s %15s %15s%n",
                "", first + ", us", second + ", us", "ratio", first + ", bytes", second + ", bytes");
    }

    /** Times the two turn by turn. The second must fill {@code out} as {@code expected} is after the first. */
    private static void compare(String name, float[] expected, float[] out, Runnable first, Runnable second) {
        repeat(first, WARM_UP_NANOS);
        repeat(second, WARM_UP_NANOS);
        Cost[] firsts = new Cost[TURNS], seconds = new Cost[TURNS];
        for (int turn = 0; turn < TURNS; turn++) {
            firsts[turn] = repeat(first, TURN_NANOS);
            Arrays.fill(out, Float.NaN);
            seconds[turn] = repeat(second, TURN_NANOS);
            Outputs.check(expected, out, 0);
        }
        Cost a = median(firsts), b = median(seconds);
        System.out.printf("%-24s %12.2f %12.2f %8.2f %15.0f %15.0f%n",
                name, a.micros, b.micros, b.micros / a.micros, a.bytes, b.bytes);
    }

    private static Cost repeat(Runnable launch, long nanos) {
        long bytes = allocated(), start = System.nanoTime(), taken;
        int launches = 0;
        do {
            launch.run();
            launches++;
            taken = System.nanoTime() - start;
        } while (taken < nanos);
        return new Cost(taken / 1e3 / launches, (double) (allocated() - bytes) / launches);
    }

    private static long allocated() {
        return Arrays.stream(THREADS.getThreadAllocatedBytes(THREADS.getAllThreadIds())).filter(n -> n > 0).sum();
    }

    private static Cost median(Cost[] costs) {
        return new Cost(
                Arrays.stream(costs).mapToDouble(Cost::micros).sorted().toArray()[TURNS / 2],
                Arrays.stream(costs).mapToDouble(Cost::bytes).sorted().toArray()[TURNS / 2]);
    }

    private InPlaceTimes() {}
}
