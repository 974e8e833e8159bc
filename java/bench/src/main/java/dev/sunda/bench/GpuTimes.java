package dev.sunda.bench;

import static dev.sunda.bench.RandomArrays.floats;

import dev.sunda.Placement;
import dev.sunda.Resident;
import dev.sunda.Sunda;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Times one workload for the GPU kit, and prints medians in microseconds as {@code key=value} lines. It does without
 * JMH, whose forks and iterations would not fit the kit's few minutes.
 *
 * <pre>
 * GpuTimes NAME MAX_ITEMS SECONDS                    on Sunda alone, for the sake of its debug log
 * GpuTimes NAME MAX_ITEMS SECONDS RUN_PEER MODULES   also resident, on the CPU, as a parallel stream and in CUDA C,
 *                                                    and checks the results
 * </pre>
 */
public final class GpuTimes {
    /** A saxpy that is so short that its time is the cost of launching. */
    public static final String SMALL_LAUNCH = "smallLaunch";
    public static final int SMALL_ITEMS = 1024;

    private static final int MAX_RUNS = 50_000;
    /** Long enough to hide the wait at its end. */
    private static final double BATCH_MICROS = 20_000;

    public static void main(String[] args) throws IOException, InterruptedException {
        String name = args[0];
        int maxItems = Integer.parseInt(args[1]);
        double seconds = Double.parseDouble(args[2]);

        Workload sunda = create(name, maxItems);
        print("sunda", warmMicros(seconds, () -> Sunda.forEach(sunda.items(), sunda.body())));
        if (args.length == 3) return;

        Workload stream = create(name, maxItems);
        print("stream",
                warmMicros(seconds, () -> IntStream.range(0, stream.items()).parallel().forEach(stream.body())));
        sunda.checkAgainst(stream);
        timeOn("ptx", true, "resident", create(name, maxItems), seconds / 3).checkAgainst(stream);
        timeOn("cpu", false, "cpu", create(name, maxItems), seconds).checkAgainst(stream);
        System.out.println("Sunda's results agree with the JVM's");

        Workload peer = create(name, maxItems);
        new CudaPeer(Path.of(args[3]), System.getProperty("sunda.cuda.library"), Path.of(args[4]), Path.of(""))
                .time(name.equals(SMALL_LAUNCH) ? "saxpy" : name, peer, seconds);
        peer.checkAgainst(stream);
        System.out.println("CUDA C's results agree with the JVM's");
    }

    private static Workload timeOn(String device, boolean isResident, String label, Workload workload, double seconds) {
        Object[] arrays = workload.captured().stream().filter(value -> value.getClass().isArray()).toArray();
        return on(device, isResident, arrays, () -> {
            Runnable launch = () -> Sunda.forEach(workload.items(), workload.body());
            print(label, isResident ? queuedMicros(seconds, launch, workload.output()) : warmMicros(seconds, launch));
            return workload;
        });
    }

    @SuppressWarnings("try")
    public static <T> T on(String device, boolean isResident, Object[] arrays, Supplier<T> work) {
        try (Placement placement = Sunda.placeOn(device, Runtime.getRuntime().availableProcessors());
                Resident scope = isResident ? Sunda.resident(arrays) : null) {
            return work.get();
        }
    }

    /** The workloads, and then the small launch. */
    public static List<String> names() {
        return Stream.concat(Catalogue.names().stream(), Stream.of(SMALL_LAUNCH)).toList();
    }

    private static Workload create(String name, int maxItems) {
        Workload whole = name.equals(SMALL_LAUNCH) ? smallSaxpy() : Catalogue.create(name);
        return new Workload(Math.min(whole.items(), maxItems), whole.body(), whole.output(), whole.exact());
    }

    private static Workload smallSaxpy() {
        float a = 2.5f;
        float[] x = floats(SMALL_ITEMS, -1, 1, 1), y = floats(SMALL_ITEMS, -1, 1, 2), out = new float[SMALL_ITEMS];
        return new Workload(SMALL_ITEMS, i -> out[i] = a * x[i] + y[i], out, true);
    }

    private static void print(String label, double micros) {
        System.out.printf(Locale.ROOT, "%s.whole=%.2f%n", label, micros);
    }

    /**
     * The time of a resident launch, which may return before its kernel has run. So it is the mean in a batch that ends
     * with a wait for {@code written}, an array that each launch writes.
     */
    public static double queuedMicros(double seconds, Runnable launch, Object written) {
        IntFunction<Runnable> batchOf = launches -> () -> {
            for (int n = 0; n < launches; n++) launch.run();
            await(written);
        };
        double alone = warmMicros(0, batchOf.apply(1));
        int launches = (int) Math.max(1, Math.min(BATCH_MICROS, seconds * 1e6) / alone);
        return warmMicros(seconds, batchOf.apply(launches)) / launches;
    }

    /** A reduction that reads an element must wait for earlier stores, and unlike a fetch it copies no array. */
    private static void await(Object array) {
        if (array instanceof Object[] rows) await(rows[rows.length / 2]);
        else if (array instanceof int[] ints) Sunda.reduceDouble(1, 0, i -> ints[i], Double::sum);
        else if (array instanceof float[] floats) Sunda.reduceDouble(1, 0, i -> floats[i], Double::sum);
        else if (array instanceof double[] doubles) Sunda.reduceDouble(1, 0, i -> doubles[i], Double::sum);
        else if (array instanceof byte[] bytes) Sunda.reduceDouble(1, 0, i -> bytes[i], Double::sum);
        else throw new IllegalArgumentException("cannot wait for a " + array.getClass());
    }

    /** The first launch compiles. Then half of the time warms up, and half counts. */
    public static double warmMicros(double seconds, Runnable launch) {
        launch.run();
        medianNanos(seconds / 2, launch);
        return medianNanos(seconds / 2, launch) / 1e3;
    }

    private static long medianNanos(double seconds, Runnable launch) {
        long[] times = new long[MAX_RUNS];
        int runs = 0;
        long first = System.nanoTime(), previous = first;
        do {
            launch.run();
            long now = System.nanoTime();
            times[runs++] = now - previous;
            previous = now;
        } while (runs < MAX_RUNS && previous - first < seconds * 1e9);
        Arrays.sort(times, 0, runs);
        return times[runs / 2];
    }

    private GpuTimes() {}
}
