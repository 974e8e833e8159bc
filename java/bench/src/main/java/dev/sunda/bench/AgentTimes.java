package dev.sunda.bench;

import dev.sunda.Sunda;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Times a program that knows nothing of Sunda, in JVMs with and without the agent. */
public final class AgentTimes {
    private static final double TARGET = 5;
    private static final int STARTS = 15;
    private static final long WARMING_NANOS = 4_000_000_000L, TIMING_NANOS = 2_000_000_000L;

    /** Prints the median milliseconds of a warm Mandelbrot stream, and a hash of its picture. */
    static final class Mandelbrot {
        public static void main(String[] args) {
            int width = 1024, height = 768, limit = 256;
            int[] out = new int[width * height];
            List<Long> times = new ArrayList<>();
            for (long first = System.nanoTime(), start = first; start - first < WARMING_NANOS + TIMING_NANOS; ) {
                draw(out, width, height, limit);
                long end = System.nanoTime();
                if (end - first > WARMING_NANOS) {
                    times.add(end - start);
                }
                start = end;
            }
            times.sort(null);
            System.out.println(times.get(times.size() / 2) / 1e6 + " " + Arrays.hashCode(out));
        }

        private static void draw(int[] out, int width, int height, int limit) {
            IntStream.range(0, out.length).parallel().forEach(i -> {
                float cr = -2f + (i % width) * (3f / width), ci = -1f + (i / width) * (2f / height);
                float zr = 0, zi = 0;
                int count = 0;
                while (count < limit && zr * zr + zi * zi <= 4f) {
                    float next = zr * zr - zi * zi + cr;
                    zi = 2 * zr * zi + ci;
                    zr = next;
                    count++;
                }
                out[i] = count;
            });
        }
    }

    static final class Empty {
        public static void main(String[] args) {}
    }

    static final class OneShortStream {
        public static void main(String[] args) {
            int[] squares = new int[100];
            IntStream.range(0, squares.length).parallel().forEach(i -> squares[i] = i * i);
        }
    }

    public static void main(String[] args) throws Exception {
        String[] plain = run(Mandelbrot.class, false).split(" "), taken = run(Mandelbrot.class, true).split(" ");
        if (!plain[1].equals(taken[1])) {
            throw new IllegalStateException("the agent changed the picture");
        }
        double without = Double.parseDouble(plain[0]), with = Double.parseDouble(taken[0]), gain = without / with;
        System.out.printf("%nUnchanged programs, in ms; %s%n%-34s %8s %8s%n", Machine.describe(), "", "JDK", "agent");
        System.out.printf("%-34s %8.2f %8.2f   %.1f times as fast; the target of %.0f is %s%n",
                "a warm Mandelbrot stream", without, with, gain, TARGET, gain >= TARGET ? "met" : "MISSED");
        printLifetimes("a whole program that does nothing", Empty.class);
        printLifetimes("a whole program, one short stream", OneShortStream.class);
    }

    private static void printLifetimes(String title, Class<?> program) throws Exception {
        System.out.printf("%-34s %8.0f %8.0f%n", title, lifetime(program, false), lifetime(program, true));
    }

    /** The median, in milliseconds. */
    private static double lifetime(Class<?> program, boolean hasAgent) throws Exception {
        long[] times = new long[STARTS];
        for (int round = 0; round < STARTS; round++) {
            long start = System.nanoTime();
            run(program, hasAgent);
            times[round] = System.nanoTime() - start;
        }
        Arrays.sort(times);
        return times[STARTS / 2] / 1e6;
    }

    private static String run(Class<?> program, boolean hasAgent) throws Exception {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        if (hasAgent) {
            command.addAll(List.of("-javaagent:" + homeOf(Sunda.class), "--enable-native-access=ALL-UNNAMED"));
            command.add("-Dsunda.cache.disk=off");
        }
        command.addAll(List.of("-cp", homeOf(program), program.getName()));
        Process process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        String output = new String(process.getInputStream().readAllBytes()).strip();
        if (process.waitFor() != 0) {
            throw new IOException(command + " failed");
        }
        return output;
    }

    private static String homeOf(Class<?> type) throws Exception {
        return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI()).toString();
    }

    private AgentTimes() {}
}
