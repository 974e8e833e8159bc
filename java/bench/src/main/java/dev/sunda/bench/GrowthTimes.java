package dev.sunda.bench;

import dev.sunda.Sunda;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.IntStream;

/** Prints each workload's time and native memory at its usual size, and with ten times the work. */
public final class GrowthTimes {
    private static final int FACTOR = 10;
    private static final long RUN_NANOS = 1_500_000_000;

    /** Prints one workload's best time in ms, the most memory that it took outside the heap in MB, and the stream's time. */
    public static final class OneSize {
        public static void main(String[] args) throws IOException {
            Workload workload = Catalogue.create(args[0]);
            int[] started = {0};
            Sunda.forEach(1, i -> started[i]++);
            long before = peakKb();
            double millis = bestMillis(() -> Sunda.forEach(workload.items(), workload.body()));
            double megabytes = (peakKb() - before) / 1024.0;
            double stream = bestMillis(() -> IntStream.range(0, workload.items()).parallel().forEach(workload.body()));
            System.out.print(millis + " " + megabytes + " " + stream);
        }

        private static double bestMillis(Runnable launch) {
            long best = Long.MAX_VALUE;
            for (long end = System.nanoTime() + RUN_NANOS; System.nanoTime() < end;) {
                long start = System.nanoTime();
                launch.run();
                best = Math.min(best, System.nanoTime() - start);
            }
            return best / 1e6;
        }

        private static long peakKb() throws IOException {
            return Files.readAllLines(Path.of("/proc/self/status")).stream()
                    .filter(line -> line.startsWith("VmHWM:"))
                    .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                    .sum();
        }

        private OneSize() {}
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        System.out.printf("%nBest time, and growth of peak memory outside the heap, at 1 and %d times the work; %s%n",
                FACTOR, Machine.describe());
        System.out.printf("%-14s %9s %9s %7s %9s %9s %9s%n",
                "workload", "ms", "large, ms", "ratio", "stream's", "MB", "large, MB");
        for (String name : Catalogue.names()) {
            double[] usual = measure(name, 1), large = measure(name, FACTOR);
            System.out.printf("%-14s %9.2f %9.2f %7.1f %9.1f %9.1f %9.1f%n",
                    name, usual[0], large[0], large[0] / usual[0], large[2] / usual[2], usual[1], large[1]);
        }
    }

    /** The heap is touched in advance, so that it has no part in the growth. */
    private static double[] measure(String name, int scale) throws IOException, InterruptedException {
        Process jvm = new ProcessBuilder(
                System.getProperty("java.home") + "/bin/java", "--enable-native-access=ALL-UNNAMED",
                "-Xms3g", "-Xmx3g", "-XX:+AlwaysPreTouch", "-Dsunda.device=cpu", "-Dsunda.strict=true",
                "-D" + Scale.PROPERTY + "=" + scale, "-cp", System.getProperty("java.class.path"),
                OneSize.class.getName(), name).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        String line = jvm.inputReader().readLine();
        if (jvm.waitFor() != 0) {
            throw new AssertionError(name + " failed");
        }
        return Arrays.stream(line.split(" ")).mapToDouble(Double::parseDouble).toArray();
    }

    private GrowthTimes() {}
}
