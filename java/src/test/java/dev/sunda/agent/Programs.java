package dev.sunda.agent;

import dev.sunda.Sunda;
import java.lang.reflect.InaccessibleObjectException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;

/** What the agent's child JVMs run. */
final class Programs {
    static final class Known {
        public static void main(String[] arguments) {
            Trial.report(KnownStreams.all());
        }
    }

    static final class Others {
        public static void main(String[] arguments) {
            Trial.report(OtherStreams.all());
        }
    }

    static final class Few {
        public static void main(String[] arguments) {
            Trial.report(KnownStreams.few());
        }
    }

    static final class Squares {
        static final String SUM = "332833500";

        public static void main(String[] arguments) throws Exception {
            int[] squares = new int[1000];
            for (int round = 0; round < 2; round++) {
                IntStream.range(0, squares.length).parallel().forEach(i -> squares[i] = i * i);
            }
            System.out.println("sum=" + IntStream.of(squares).sum());
            System.out.println("cpuLaunches=" + Sunda.statistics().launches("cpu"));
            System.out.println("jvmLaunches=" + Sunda.statistics().launches("jvm"));
            System.out.println("module=" + Sunda.class.getModule().getName());
            System.out.println("isOpen=" + canOpenStreams());
            System.out.println("hasLibrary=" + Files.readString(Path.of("/proc/self/maps")).contains("libsunda"));
        }

        private static boolean canOpenStreams() throws Exception {
            try {
                Class.forName("java.util.stream.AbstractPipeline").getDeclaredField("depth").setAccessible(true);
                return true;
            } catch (InaccessibleObjectException closed) {
                return false;
            }
        }
    }

    /** It ends only once {@code auto} has tried the CPU device. */
    static final class UntilCompiled {
        public static void main(String[] arguments) {
            int[] out = new int[1 << 16];
            int rounds = 0;
            for (; Sunda.statistics().launches("cpu") == 0; rounds++) {
                IntStream.range(0, out.length).parallel().forEach(i -> out[i] += i);
            }
            int expected = rounds;
            System.out.println("isRight=" + IntStream.range(0, out.length).allMatch(i -> out[i] == expected * i));
        }
    }

    private Programs() {}
}
