package dev.sunda.bench;

import dev.sunda.Statistics;
import dev.sunda.Sunda;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.function.IntBinaryOperator;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntUnaryOperator;
import java.util.function.ObjIntConsumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Prints the time that {@code auto} takes over the JDK's parallel code, for several kinds of job at each size. The
 * arguments may name kinds. Each kind gets a JVM of its own, so that the JIT can inline its lambdas into the stream.
 */
public final class AutoTimes {
    private static final String CHILD = "--child";
    private static final int[] SIZES = {10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000};

    /** The two ways take turns of at least this long, first to warm up and then to be timed. */
    private static final long TURN_NANOS = 20_000_000;
    private static final int WARM_TURNS = 6, TIMED_TURNS = 7;

    /** Until this much has run, the library may still be loading. */
    private static final long FIRST_NANOS = 1_500_000_000;

    /** It keeps the JIT from dropping a reduction. */
    private static volatile double result;

    private static final class Particle {
        double position, speed = 1;
    }

    /** One job, in Sunda's way and in the JDK's. */
    private record Job(Runnable bySunda, Runnable byJdk) {}

    private static Map<String, IntFunction<Job>> kinds() {
        Map<String, IntFunction<Job>> kinds = new LinkedHashMap<>();
        bodies().forEach((kind, bodies) -> kinds.put(kind, size -> {
            IntConsumer body = bodies.apply(size);
            return new Job(() -> Sunda.forEach(size, body), () -> range(size).forEach(body));
        }));
        kinds.put("sum", size -> {
            int[] x = new int[size];
            return reduction(size, i -> x[i], Integer::sum);
        });
        kinds.put("fields", size -> {
            Particle[] particles = new Particle[size];
            Arrays.setAll(particles, i -> new Particle());
            IntToDoubleFunction map = i -> particles[i].speed;
            return new Job(() -> result = Sunda.reduceDouble(size, 0, map, Double::sum),
                    () -> result = range(size).mapToDouble(map).reduce(0, Double::sum));
        });
        kinds.put("argmin", size -> {
            float[] x = RandomArrays.floats(size, -1, 1, 1);
            return reduction(size, i -> i, (i, j) -> x[i] <= x[j] ? i : j);
        });
        kinds.put("scan", size -> {
            int[] x = new int[size];
            IntBinaryOperator sum = Integer::sum;
            return new Job(() -> Sunda.parallelPrefix(x, sum), () -> Arrays.parallelPrefix(x, sum));
        });
        kinds.put("filter", size -> {
            int[] x = new SplittableRandom(1).ints(size, 0, 256).toArray();
            IntPredicate test = i -> x[i] < 64;
            return new Job(() -> result = Sunda.filter(size, test).length,
                    () -> result = range(size).filter(test).toArray().length);
        });
        kinds.put("histogram", size -> {
            int[] x = new SplittableRandom(1).ints(size, 0, 256).toArray();
            Supplier<int[]> empty = () -> new int[256];
            ObjIntConsumer<int[]> count = (bins, i) -> bins[x[i]]++;
            BiConsumer<int[], int[]> add = (left, right) -> Arrays.setAll(left, bin -> left[bin] + right[bin]);
            return new Job(() -> result = Sunda.collect(size, empty, count, add)[0],
                    () -> result = range(size).collect(empty, count, add)[0]);
        });
        return kinds;
    }

    private static Job reduction(int size, IntUnaryOperator map, IntBinaryOperator operator) {
        return new Job(() -> result = Sunda.reduceInt(size, 0, map, operator),
                () -> result = range(size).map(map).reduce(0, operator));
    }

    private static IntStream range(int size) {
        return IntStream.range(0, size).parallel();
    }

    private static Map<String, IntFunction<IntConsumer>> bodies() {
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

    static int fibonacci(int n) {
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
                    "-Xmx3g", "-Dsunda.cache.disk=off", "-cp", System.getProperty("java.class.path"),
                    AutoTimes.class.getName(), CHILD, kind);
            child.environment().putIfAbsent("SUNDA_LOG", "error");
            if (child.inheritIO().start().waitFor() != 0) {
                throw new IllegalStateException("the JVM for " + kind + " failed");
            }
        }
    }

    private static void measure(String kind) {
        IntFunction<Job> jobs = kinds().get(kind);
        if (jobs == null) {
            throw new IllegalArgumentException("unknown kind " + kind + "; the valid ones are " + kinds().keySet());
        }
        repeat(jobs.apply(10_000).bySunda, FIRST_NANOS);
        System.out.printf("%-10s", kind);
        for (int size : SIZES) {
            Job job = jobs.apply(size);
            double[] ratios = new double[TIMED_TURNS];
            for (int turn = -WARM_TURNS; turn < TIMED_TURNS; turn++) {
                double stream = repeat(job.byJdk, TURN_NANOS);
                ratios[Math.max(turn, 0)] = repeat(job.bySunda, TURN_NANOS) / stream;
            }
            Arrays.sort(ratios);
            System.out.printf("%8.2f %s", ratios[TIMED_TURNS / 2], deviceOf(job.bySunda));
        }
        System.out.println();
    }

    /** The one that is given most items. */
    private static String deviceOf(Runnable launch) {
        Statistics before = Sunda.statistics();
        launch.run();
        Statistics after = Sunda.statistics();
        return Stream.of("jvm", "cpu", "ptx", "hsail")
                .max(Comparator.comparingLong(device -> after.items(device) - before.items(device)))
                .orElseThrow();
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
