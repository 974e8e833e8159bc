package dev.sunda.cuda;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.ChildJvm;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * A program that ran on {@code ptx} over the simulator, in a JVM of its own.
 *
 * @param report the simulator's counters, which are none if it was never called
 */
public record Simulated(ChildJvm jvm, Map<String, Long> report, List<String> violations) {
    /** Later options override earlier ones, and the first are for a quick start. */
    private static final List<String> OPTIONS = List.of(
            "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "--enable-native-access=ALL-UNNAMED",
            "-Djava.library.path=" + System.getProperty("sunda.test.library.directory"),
            "-Dsunda.cuda.library=" + System.getProperty("sunda.test.cuda.simulator"),
            "-Dsunda.device=ptx", "-Dsunda.strict=true");

    public static Simulated run(Path scratch, Class<?> program, Map<String, String> environment, String... options)
            throws Exception {
        return run(scratch, List.of(ChildJvm.JAR), program, environment, options);
    }

    public static Simulated run(
            Path scratch, List<Path> jars, Class<?> program, Map<String, String> environment, String... options)
            throws Exception {
        Path folder = Files.createTempDirectory(scratch, "jvm"), file = folder.resolve("report");
        Map<String, String> variables = new HashMap<>(environment);
        variables.put("SUNDA_SIM_REPORT", file.toString());
        String[] all = Stream.concat(OPTIONS.stream(), Stream.of(options)).toArray(String[]::new);
        ChildJvm jvm = ChildJvm.run(folder, jars, variables, program, all);

        Simulated run = new Simulated(jvm, new TreeMap<>(), new ArrayList<>());
        for (String line : Files.exists(file) ? Files.readAllLines(file) : List.<String>of()) {
            String[] parts = line.split(" ", 2);
            if (parts[0].equals("violation")) run.violations.add(parts[1]);
            else run.report.put(parts[0], Long.parseLong(parts[1]));
        }
        return run;
    }

    public static void assertContains(String expected, String actual) {
        assertTrue(actual != null && actual.contains(expected), () -> "no \"" + expected + "\" in: " + actual);
    }

    public String fact(String key) {
        return jvm.fact(key);
    }

    /** How often each of the driver's symbols was called, if it was. */
    public Map<String, Long> calls() {
        Map<String, Long> calls = new TreeMap<>();
        report.forEach((name, count) -> {
            if (name.startsWith("calls.") && count > 0) calls.put(name.substring("calls.".length()), count);
        });
        return calls;
    }

    public Simulated assertClean() {
        assertEquals(List.of(), violations);
        assertEquals(0, report.get("context_references"), report::toString);
        report.forEach((name, count) -> assertTrue(count == 0 || !name.startsWith("leaked_"), report::toString));
        return this;
    }
}
