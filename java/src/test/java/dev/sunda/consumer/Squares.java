package dev.sunda.consumer;

import dev.sunda.OffloadException;
import dev.sunda.Sunda;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Collectors;

/** A user's program, for child JVMs. It launches twice, so that a repeated log line shows, and prints what happened. */
public final class Squares {
    /** The sum of the squares below 1000. */
    public static final String SUM = "332833500";

    /** The same program, after it has loaded the library itself. */
    public static final class AfterLoadLibrary {
        public static void main(String[] args) throws IOException {
            System.loadLibrary("sunda");
            Squares.main(args);
        }

        private AfterLoadLibrary() {}
    }

    public static void main(String[] args) throws IOException {
        int[] squares = new int[1000];
        for (int launch = 0; launch < 2; launch++) {
            try {
                Sunda.forEach(squares.length, i -> squares[i] = i * i);
            } catch (OffloadException refusal) {
                System.out.println("refusal" + launch + "=" + refusal.getMessage());
                System.out.println("cause=" + refusal.getCause());
            }
        }
        System.out.println("sum=" + Arrays.stream(squares).sum());
        System.out.println("cpuLaunches=" + Sunda.statistics().launches("cpu"));
        System.out.println("jvmLaunches=" + Sunda.statistics().launches("jvm"));
        System.out.println("module=" + Sunda.class.getModule().getName());
        System.out.println("libraries=" + mappedLibraries());
    }

    private static String mappedLibraries() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.contains("libsunda"))
                .map(line -> line.substring(line.indexOf('/')))
                .distinct()
                .collect(Collectors.joining(","));
    }

    private Squares() {}
}
