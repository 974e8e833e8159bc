package dev.sunda;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code -Dsunda.report}, in JVMs of their own. */
class ReportTest {
    private static final String REPORT = "-Dsunda.report=TRUE", AGENT = "-javaagent:" + ChildJvm.JAR;

    @TempDir
    Path scratch;

    static final class Program {
        public static void main(String[] arguments) {
            int[] out = new int[2000];
            for (int round = 0; round < 3; round++) squares(out);
            sum(out);
            locks(out);
            rarelyLocks(out);
            mapped(out);
            stopsEarly(out);
            flattened();
        }

        static void squares(int[] out) {
            Sunda.forEach(out.length, i -> out[i] = i * i);
        }

        static void sum(int[] out) {
            Sunda.reduceInt(out.length, 0, i -> out[i]++, (a, b) -> a + b);
        }

        static void locks(int[] out) {
            Sunda.forEach(out.length, i -> {
                synchronized (out) {
                    out[0]++;
                }
            });
        }

        static void rarelyLocks(int[] out) {
            Sunda.forEach(out.length, i -> {
                if (i % 100 == 99) {
                    synchronized (out) {
                        out[0]++;
                    }
                }
            });
        }

        static void mapped(int[] out) {
            IntStream.of(out).parallel().map(value -> value + 1).toArray();
        }

        static void stopsEarly(int[] out) {
            IntStream.of(out).parallel().anyMatch(value -> value < 0);
        }

        static void flattened() {
            IntStream.range(0, 9).parallel().flatMap(IntStream::of).sum();
        }
    }

    /** It ends once {@code auto} has compared the two. */
    static final class Compared {
        public static void main(String[] arguments) {
            int[] out = new int[1 << 16];
            while (Sunda.statistics().launches("cpu") < 20) Sunda.forEach(out.length, i -> out[i] = out[i] * 3 + i / 7);
        }
    }

    private static void assertLine(ChildJvm child, String method, String pattern) {
        String start = "sunda: dev.sunda.ReportTest\\$\\w+\\." + method + "\\(ReportTest.java:\\d+\\): ";
        List<String> lines = child.log().stream().filter(line -> line.matches(start + ".*")).toList();
        assertEquals(1, lines.size(), child.log().toString());
        assertTrue(lines.get(0).matches(start + pattern.replace("TIME", "in [0-9,.]+ ms")), lines.get(0));
    }

    @Test
    void eachLambdaAndStreamHasALineWithItsPlaceItsTimeAndTheReason() throws Exception {
        ChildJvm child = ChildJvm.run(scratch, Program.class, REPORT, AGENT, "-Dsunda.device=cpu");
        assertLine(child, "squares",
                "a lambda ran 3 times for 6,000 items TIME, on cpu, because cpu is the device named");
        assertLine(child, "sum", "a lambda ran once for 2,000 items TIME, on cpu, .*");
        assertLine(child, "locks", ".* on the JVM, because it uses .*lambda\\$locks.*; keep that out of the lambda.*");
        assertLine(child, "rarelyLocks", ".* 9[89]% on cpu, the rest on the JVM, .* items are finished on the JVM .*");
        assertLine(child, "mapped", "a stream ran once for 2,000 items TIME, on cpu, .*");
        assertLine(child, "stopsEarly", "a stream ran once .* on the JVM, because it may stop early.*");
        assertLine(child, "flattened", "a stream .* no map or filter comes before its flatMap; .*");
    }

    @Test
    void aShortProgramIsToldHowToCompile() throws Exception {
        ChildJvm child = ChildJvm.run(scratch, Program.class, REPORT, AGENT);
        assertLine(child, "mapped", ".* on the JVM, because it ran too briefly .*-Dsunda.device=cpu.*");
        assertEquals(7, child.log().stream().filter(line -> line.startsWith("sunda: ")).count());
    }

    @Test
    void aChoiceComesWithItsTimes() throws Exception {
        assertLine(ChildJvm.run(scratch, Compared.class, REPORT), "main",
                ".*% on cpu, the rest on the JVM, because .* proved faster: .* [0-9.]+ ns on cpu and [0-9.]+ ns.*");
    }

    @Test
    void aWrongValueIsNamed() throws Exception {
        List<String> log = ChildJvm.run(scratch, Program.class, "-Dsunda.report=yes", "-Dsunda.device=jvm").log();
        assertEquals(
                List.of("sunda: there is no report, because sunda.report must be true or false, but is \"yes\""), log);
    }
}
