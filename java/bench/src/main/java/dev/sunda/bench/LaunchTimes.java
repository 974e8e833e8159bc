package dev.sunda.bench;

import static dev.sunda.bench.RandomArrays.floats;

import dev.sunda.Sunda;
import java.util.Arrays;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** Times a warm launch of few items beside the stream's, turn by turn. */
public final class LaunchTimes {
    private static final int ITEMS = 512, TURNS = 41, LAUNCHES = 10_000;

    public static void main(String[] args) {
        float[] x = floats(ITEMS, -1, 1, 1), y = floats(ITEMS, -1, 1, 2), out = new float[ITEMS];
        System.out.printf("%nMedian time of a launch of %d items; %s%n", ITEMS, Machine.describe());
        System.out.printf("%-12s %11s %11s %14s%n", "lambda", "stream, us", "Sunda, us", "over stream's");
        compare("saxpy", i -> out[i] = 2.5f * x[i] + y[i]);
        compare("exp", i -> out[i] = (float) Math.exp(x[i]));
    }

    private static void compare(String name, IntConsumer body) {
        double[] stream = new double[TURNS], sunda = new double[TURNS];
        for (int turn = 0; turn < TURNS; turn++) {
            stream[turn] = micros(() -> IntStream.range(0, ITEMS).parallel().forEach(body));
            sunda[turn] = micros(() -> Sunda.forEach(ITEMS, body));
        }
        Arrays.sort(stream);
        Arrays.sort(sunda);
        System.out.printf("%-12s %11.2f %11.2f %14.2f%n",
                name, stream[TURNS / 2], sunda[TURNS / 2], sunda[TURNS / 2] / stream[TURNS / 2]);
    }

    private static double micros(Runnable launch) {
        long start = System.nanoTime();
        for (int k = 0; k < LAUNCHES; k++) launch.run();
        return (System.nanoTime() - start) / 1e3 / LAUNCHES;
    }

    private LaunchTimes() {}
}
