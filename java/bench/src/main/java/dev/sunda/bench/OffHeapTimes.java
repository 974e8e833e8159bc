package dev.sunda.bench;

import dev.sunda.Sunda;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/**
 * Prints the time of one small kernel over each kind of buffer, beside arrays and a parallel stream.
 *
 * <p>The JIT stops inlining a stream's lambda once it has seen several. So for the stream's best time, give a row a JVM
 * of its own, with {@code -Drow=NAME}.
 */
public final class OffHeapTimes {
    /** One fits the caches, and one does not. */
    public static final int[] COUNTS = {1 << 15, 1 << 24};

    /** A sample runs at least this many items, over as many launches as that takes. */
    private static final int ITEMS_PER_SAMPLE = 1 << 24;

    private static final int WARM_UPS = 10, SAMPLES = 15;

    public static void main(String[] args) {
        for (int count : COUNTS) {
            float a = count;
            begin(count);
            FloatBuffer x = bytes(count).asFloatBuffer(), y = bytes(count).asFloatBuffer();
            row("FloatBuffer, direct", count, i -> y.put(i, a * x.get(i)));
            FloatBuffer heapX = FloatBuffer.allocate(count), heapY = FloatBuffer.allocate(count);
            row("FloatBuffer, heap", count, i -> heapY.put(i, a * heapX.get(i)));
            ByteBuffer from = bytes(count), to = bytes(count);
            row("ByteBuffer", count, i -> to.putFloat(4 * i, a * from.getFloat(4 * i)));
            ByteBuffer bigFrom = ByteBuffer.allocateDirect(4 * count), bigTo = ByteBuffer.allocateDirect(4 * count);
            row("ByteBuffer, big-endian", count, i -> bigTo.putFloat(4 * i, a * bigFrom.getFloat(4 * i)));
            row("ByteBuffer, unaligned", count - 1, i -> to.putFloat(4 * i + 1, a * from.getFloat(4 * i + 1)));
        }
    }

    /** Prints the head of a table, and its row for arrays. */
    public static void begin(int count) {
        System.out.printf("%ny = a * x over %,d floats, in nanoseconds an item; %s%n", count, Machine.describe());
        System.out.printf("%-32s %8s %8s%n", "", "Sunda", "stream");
        float[] x = new float[count], y = new float[count];
        float a = count;
        row("float[]", count, i -> y[i] = a * x[i]);
    }

    public static void row(String name, int count, IntConsumer body) {
        if (!System.getProperty("row", name).equals(name)) return;
        double sunda = median(count, () -> Sunda.forEach(count, body));
        double stream = median(count, () -> IntStream.range(0, count).parallel().forEach(body));
        System.out.printf("%-32s %8.3f %8.3f%n", name, sunda, stream);
    }

    private static ByteBuffer bytes(int floats) {
        return ByteBuffer.allocateDirect(4 * floats).order(ByteOrder.nativeOrder());
    }

    private static double median(int count, Runnable launch) {
        int repeats = Math.max(1, ITEMS_PER_SAMPLE / count);
        double[] samples = new double[WARM_UPS + SAMPLES];
        for (int sample = 0; sample < samples.length; sample++) {
            long start = System.nanoTime();
            for (int repeat = 0; repeat < repeats; repeat++) {
                launch.run();
            }
            samples[sample] = (double) (System.nanoTime() - start) / repeats / count;
        }
        Arrays.sort(samples, WARM_UPS, samples.length);
        return samples[WARM_UPS + SAMPLES / 2];
    }

    private OffHeapTimes() {}
}
