package dev.sunda.bench;

import dev.sunda.Sunda;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.IntStream;

/** Times whole JVMs, from their start to their exit after one small job. The argument is a folder for their caches. */
public final class StartUpTimes {
    private static final int RUNS = 9, ITEMS = 1000;

    public static final class WithStream {
        public static void main(String[] args) {
            int[] squares = new int[ITEMS];
            IntStream.range(0, ITEMS).parallel().forEach(i -> squares[i] = i * i);
        }

        private WithStream() {}
    }

    public static final class WithSunda {
        public static void main(String[] args) {
            int[] squares = new int[ITEMS];
            Sunda.forEach(ITEMS, i -> squares[i] = i * i);
        }

        private WithSunda() {}
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        String cache = Files.createDirectories(Path.of(args[0])).toAbsolutePath().toString();
        System.out.printf("%nFrom a JVM's start to its exit, median of %d; %s%n", RUNS, Machine.describe());
        report("a parallel stream", WithStream.class, "auto", cache);
        report("auto, which compiles nothing so small", WithSunda.class, "auto", cache);
        report("cpu, with the library extracted already", WithSunda.class, "cpu", cache);
        report("cpu, extracting the library", WithSunda.class, "cpu", "/dev/null");
    }

    private static void report(String way, Class<?> program, String device, String cache)
            throws IOException, InterruptedException {
        ProcessBuilder jvm = new ProcessBuilder(
                System.getProperty("java.home") + "/bin/java", "--enable-native-access=ALL-UNNAMED",
                "-Dsunda.device=" + device, "-Dsunda.strict=" + device.equals("cpu"),
                "-cp", System.getProperty("java.class.path"), program.getName()).inheritIO();
        jvm.environment().put("XDG_CACHE_HOME", cache);
        long[] nanos = new long[RUNS];
        for (int run = 0; run < RUNS; run++) {
            long start = System.nanoTime();
            if (jvm.start().waitFor() != 0) {
                throw new AssertionError(way + " failed");
            }
            nanos[run] = System.nanoTime() - start;
        }
        Arrays.sort(nanos);
        System.out.printf("%-42s %5.0f ms%n", way, nanos[RUNS / 2] / 1e6);
    }

    private StartUpTimes() {}
}
