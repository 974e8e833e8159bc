package dev.sunda.bench;

import dev.sunda.Sunda;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * Prints the time that {@code auto} takes over a parallel stream's, for several kinds of lambda at each size. The
 * arguments may name kinds. Each kind gets a JVM of its own, so that the JIT can inline its body into the stream.
 */
public final class AutoTimes {
    private static final String CHILD = "--child";
    private static final int[] SIZES = {10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000};

    /** The two ways take turns of at least this long, first to warm up and then to be timed. */
    private static final long TURN_NANOS = 20_000_000;
    private static final int WARM_TURNS = 6, TIMED_TURNS = 7;

    /** Until this much has run, the library may still be loading. */
    private static final long FIRST_NANOS = 1_500_000_000;

    private static final class Particle {
        double position, speed = 1;
    }

    private static Map<String, IntFunction<IntConsumer>> kinds() {
        Map<String, IntFunction<IntConsumer>> kinds = new LinkedHashMap<>();
        kinds.put("saxpy", size -> {
            float[] x = new float[size], y = new float[size];
            return i -> y[i] = 2.5f * x[i] + y[i];
        });
        kinds.put("exp", size -> {
            double[] out = new double[size];
            return i -> out[i] = Math.exp(i * 1e-7);
        });
        kinds.put("objects", size -> {
            Particle[] particles = new Particle[size];
            Arrays.setAll(particles, i -> new Particle());
            return i -> particles[i].position += particles[i].speed;
        });
        kinds.put("rows", size -> {
            double[][] rows = new double[size][4];
            return i -> rows[i][0] = rows[i][1] + rows[i][2] * rows[i][3];
        });
        kinds.put("substring", size -> {
            String text = "the quick brown fox jumps";
            int[] out = new int[size];
            return i -> out[i] = text.substring(i & 7, 12).hashCode();
        });
        kinds.put("list", size -> {
            int[] out = new int[size];
            return i -> {
                List<Integer> list = new ArrayList<>();
                for (int element = 0; element <= (i & 1); element++) {
                    list.add(element);
                }
                out[i] = list.get(list.size() - 1);
            };
        });
        kinds.put("recursion", size -> {
            int[] out = new int[size];
            return i -> out[i] = fibonacci(2 + (i & 3));
        });
        kinds.put("locked", size -> {
            int[] out = new int[size];
            return i -> {
                synchronized (new Object()) {
                    out[i] = i;
                }
            };
        });
        return kinds;
    }

    private static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    public static void main(String[] args) throws Exception {
        if (args.length == 2 && args[0].equals(CHILD)) {
            measure(args[1]);
            return;
        }
        System.out.printf("%nTime under auto over the stream's, and the device; %s%n", Machine.describe());
        System.out.printf("%-10s", "items");
        IntStream.of(SIZES).forEach(size -> System.out.printf("%,12d", size));
        System.out.println();
        for (String kind : args.length > 0 ? List.of(args) : kinds().keySet()) {
            ProcessBuilder child = new ProcessBuilder(
                    ProcessHandle.current().info().command().orElseThrow(), "--enable-native-access=ALL-UNNAMED",
                    "-Xmx3g", "-cp", System.getProperty("java.class.path"), AutoTimes.class.getName(), CHILD, kind);
            child.environment().putIfAbsent("SUNDA_LOG", "error");
            if (child.inheritIO().start().waitFor() != 0) {
                throw new IllegalStateException("the JVM for " + kind + " failed");
            }
        }
    }

    private static void measure(String kind) {
        IntFunction<IntConsumer> bodies = kinds().get(kind);
        if (bodies == null) {
            throw new IllegalArgumentException("unknown kind " + kind + "; the valid ones are " + kinds().keySet());
        }
        IntConsumer first = bodies.apply(10_000);
        repeat(() -> Sunda.forEach(10_000, first), FIRST_NANOS);
        System.out.printf("%-10s", kind);
        for (int size : SIZES) {
            IntConsumer body = bodies.apply(size);
            double[] ratios = new double[TIMED_TURNS];
            for (int turn = -WARM_TURNS; turn < TIMED_TURNS; turn++) {
                double stream = repeat(() -> IntStream.range(0, size).parallel().forEach(body), TURN_NANOS);
                ratios[Math.max(turn, 0)] = repeat(() -> Sunda.forEach(size, body), TURN_NANOS) / stream;
            }
            Arrays.sort(ratios);
            System.out.printf("%8.2f %s", ratios[TIMED_TURNS / 2], Launch.run(size, body).device());
        }
        System.out.println();
    }

    /** Returns the mean time of a launch. */
    private static double repeat(Runnable launch, long nanos) {
        long start = System.nanoTime(), elapsed, launches = 0;
        do {
            launch.run();
            launches++;
            elapsed = System.nanoTime() - start;
        } while (elapsed < nanos);
        return (double) elapsed / launches;
    }

    private AutoTimes() {}
}
