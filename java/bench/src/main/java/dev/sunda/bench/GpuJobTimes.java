package dev.sunda.bench;

import static dev.sunda.bench.AutoTimes.fibonacci;
import static dev.sunda.bench.GpuTimes.on;
import static dev.sunda.bench.RandomArrays.floats;

import dev.sunda.Sunda;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/**
 * Times reductions, a scan, grids and other shapes of job for the GPU kit: with copies, with resident arrays, and on
 * the CPU. It checks each against the JVM. Its arguments are the side of a square of items, and the seconds for a cell.
 */
public final class GpuJobTimes {
    /** Running it gives its result, or null if all of that is in the last of the arrays. */
    private record Job(Supplier<Object> body, Object... arrays) {
        static Job of(Runnable body, Object... arrays) {
            return new Job(() -> {
                body.run();
                return null;
            }, arrays);
        }
    }

    private static final Map<String, IntFunction<Job>> JOBS = new LinkedHashMap<>();

    static {
        JOBS.put("dot", side -> {
            float[] x = floats(side * side, 0, 1, 1), y = floats(side * side, 0, 1, 2);
            return new Job(() -> Sunda.reduceFloat(x.length, 0, i -> x[i] * y[i], Float::sum), x, y);
        });
        JOBS.put("argmin", side -> {
            float[] x = floats(side * side, 0, 1, 1);
            return new Job(() -> Sunda.reduceInt(x.length, 0, i -> i, (a, b) -> x[b] < x[a] ? b : a), x);
        });
        JOBS.put("scan", side -> {
            int[] sums = new int[side * side];
            Arrays.setAll(sums, i -> i);
            return Job.of(() -> Sunda.parallelPrefix(sums, Integer::sum), sums);
        });
        JOBS.put("filter", side -> {
            float[] x = floats(side * side, 0, 1, 1), kept = new float[x.length];
            return Job.of(() -> Sunda.forEach(x.length, i -> {
                if (x[i] < 0.5f) kept[i] = x[i];
            }), x, kept);
        });
        JOBS.put("flatGrid", side -> {
            float[] now = floats(side * side, 0, 1, 1), next = new float[now.length];
            return Job.of(() -> Sunda.forEach(side - 2, side - 2, (x, y) -> {
                int at = (y + 1) * side + x + 1;
                next[at] = (now[at - 1] + now[at + 1] + now[at - side] + now[at + side]) / 4;
            }), now, next);
        });
        JOBS.put("nestedGrid", side -> {
            float[][] now = new float[side][], next = new float[side][side];
            Arrays.setAll(now, y -> floats(side, 0, 1, y));
            return Job.of(() -> Sunda.forEach(side - 2, side - 2, (x, y) -> next[y + 1][x + 1] =
                    (now[y + 1][x] + now[y + 1][x + 2] + now[y][x + 1] + now[y + 2][x + 1]) / 4), now, next);
        });
        JOBS.put("recursion", side -> {
            int[] out = new int[16 * side];
            return Job.of(() -> Sunda.forEach(out.length, i -> out[i] = fibonacci(10 + i % 4)), out);
        });
    }

    public static void main(String[] args) {
        int side = Integer.parseInt(args[0]);
        double seconds = Double.parseDouble(args[1]);
        System.out.printf("%-12s %10s %10s %10s%n", "job", "ptx", "resident", "cpu");
        JOBS.forEach((name, factory) -> {
            Job reference = factory.apply(side);
            Object[] expected = {on("jvm", false, reference.arrays, reference.body), reference.arrays};
            Timer timer = (device, isResident) -> {
                Job job = factory.apply(side);
                Object[] found = {on(device, isResident, job.arrays, job.body), job.arrays};
                if (!Objects.deepEquals(expected, found)) {
                    throw new AssertionError(name + " on " + device + " differs from the JVM's result");
                }
                return on(device, isResident, job.arrays, () -> isResident
                        ? GpuTimes.queuedMicros(seconds, job.body::get, job.arrays[job.arrays.length - 1])
                        : GpuTimes.warmMicros(seconds, job.body::get));
            };
            System.out.printf(Locale.ROOT, "%-12s %10.1f %10.1f %10.1f%n",
                    name, timer.micros("ptx", false), timer.micros("ptx", true), timer.micros("cpu", false));
        });
    }

    private interface Timer {
        double micros(String device, boolean isResident);
    }

    private GpuJobTimes() {}
}
