package dev.sunda.bench.targets;

import dev.sunda.bench.GpuTimes;
import dev.sunda.bench.Outputs;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;

/**
 * What the GPU kit gives each program that measures targets, as {@code SECONDS RUN_LIMITS CUBLAS...}. The program
 * prints its figures as {@code key=value} lines, and throws if a result is not the JVM's.
 *
 * @param seconds the time for one figure, or 0 for a quick run at tiny sizes
 * @param limits {@code run_limits}, built from {@code java/bench/cuda}
 * @param cublas the libraries to try, in order
 */
public record Run(double seconds, String limits, List<String> cublas) {
    /** @param arrays all that the launch uses, with the one that holds its result last */
    record Job(Runnable launch, Object... arrays) {
        Object result() {
            return arrays[arrays.length - 1];
        }

        Object resultOn(String device, boolean isResident) {
            return GpuTimes.on(device, isResident, arrays, () -> {
                launch.run();
                return result();
            });
        }
    }

    public static Run of(String[] args) {
        return new Run(Double.parseDouble(args[0]), args[1], List.of(args).subList(2, args.length));
    }

    public boolean isQuick() {
        return seconds == 0;
    }

    public int size(int full, int quick) {
        return isQuick() ? quick : full;
    }

    public static void print(String key, double value) {
        System.out.printf(Locale.ROOT, "%s=%f%n", key, value);
    }

    /** The warm time of a job on the GPU. Its first result must be what a second such job gives on the JVM. */
    double micros(Supplier<Job> factory, boolean isResident) {
        return micros(factory.get(), isResident, factory.get().resultOn("jvm", false));
    }

    double micros(Job job, boolean isResident, Object expected) {
        Outputs.check(expected, job.resultOn("ptx", isResident), 0);
        return GpuTimes.on("ptx", isResident, job.arrays, () -> isResident
                ? GpuTimes.queuedMicros(seconds, job.launch, job.result())
                : GpuTimes.warmMicros(seconds, job.launch));
    }

    /** Its figures go to this process's standard output. */
    void runPeer(String measure, long size, List<String> more) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(
                List.of(limits, System.getProperty("sunda.cuda.library"), "" + seconds, measure, "" + size));
        command.addAll(more);
        int status = new ProcessBuilder(command).inheritIO().start().waitFor();
        if (status != 0) throw new IOException(limits + " ended with status " + status);
    }
}
