package dev.sunda;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.io.StringReader;
import java.lang.ProcessBuilder.Redirect;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.TimeUnit;

/**
 * The outcome of a program that ran, and ended normally, in a JVM of its own.
 *
 * @param facts the {@code key=value} lines of its standard output
 * @param log the lines of its standard error, less the JVM's own warnings about native access
 */
public record ChildJvm(Properties facts, List<String> log) {
    public static final Path JAR = Path.of(System.getProperty("sunda.test.jar"));

    private static final String JAVA = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    private static final int DEADLOCK_SECONDS = Boolean.getBoolean("sunda.test.soak") ? 3600 : 120;

    /** Runs {@code program} with the built jar on the class path. */
    public static ChildJvm run(Path scratch, Class<?> program, String... options) throws Exception {
        return run(scratch, List.of(JAR), program, options);
    }

    /** Runs {@code program} on this JDK, with the test classes and {@code jars} on the class path. */
    public static ChildJvm run(Path scratch, List<Path> jars, Class<?> program, String... options) throws Exception {
        return run(scratch, jars, Map.of(), program, options);
    }

    /** The same, with more variables in its environment. */
    public static ChildJvm run(
            Path scratch, List<Path> jars, Map<String, String> environment, Class<?> program, String... options)
            throws Exception {
        StringBuilder classPath = new StringBuilder();
        jars.forEach(jar -> classPath.append(jar).append(File.pathSeparator));
        classPath.append(jarOf(program));
        return start(scratch, classPath.toString(), environment, program.getName(), options);
    }

    /** Runs the class of this name with this JVM's class path, library and drivers. */
    public static ChildJvm runLikeThisOne(Path scratch, String program, String... options) throws Exception {
        List<String> all =
                new ArrayList<>(List.of("-XX:-OmitStackTraceInFastThrow", "--enable-native-access=ALL-UNNAMED"));
        for (String key : List.of("java.library.path", "sunda.cuda.library", "sunda.okra.library")) {
            all.add("-D" + key + "=" + System.getProperty(key, ""));
        }
        all.addAll(List.of(options));
        return start(scratch, System.getProperty("java.class.path"), Map.of(), program, all.toArray(String[]::new));
    }

    /** Compiles and runs one source file on this JDK, with the built jar on the class path. */
    public static ChildJvm runSource(Path scratch, Path source, String... options) throws Exception {
        return start(scratch, JAR.toString(), Map.of(), source.toString(), options);
    }

    /** Runs the built jar's own program, and returns its status. What it prints is in {@code scratch/stdout}. */
    public static int runJar(Path scratch, Map<String, String> environment, String... options) throws Exception {
        return finish(scratch, environment, options, "-jar", JAR.toString());
    }

    private static int finish(Path scratch, Map<String, String> environment, String[] options, String... program)
            throws Exception {
        List<String> command = new ArrayList<>();
        command.add(JAVA);
        // LD_LIBRARY_PATH stays, since a GPU's driver may need it, but it must not supply Sunda's library.
        command.add("-Djava.library.path=" + scratch.resolve("no-libraries"));
        // No test may depend on what ran before it.
        command.add("-Dsunda.cache.disk=off");
        command.addAll(List.of(options));
        command.addAll(List.of(program));

        ProcessBuilder builder = new ProcessBuilder(command)
                .redirectOutput(scratch.resolve("stdout").toFile())
                .redirectError(scratch.resolve("stderr").toFile());
        builder.environment().keySet().removeAll(
                List.of("SUNDA_LOG", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"));
        // The user's own cache is left alone, and a test that names a temporary folder wants the library put there.
        boolean namesFolder = Arrays.stream(options).anyMatch(option -> option.startsWith("-Djava.io.tmpdir="));
        builder.environment().put("XDG_CACHE_HOME", namesFolder ? "/dev/null" : JAR.resolveSibling("cache").toString());
        builder.environment().putAll(environment);
        Process process = builder.start();
        try {
            assertTrue(process.waitFor(DEADLOCK_SECONDS, TimeUnit.SECONDS), "the child JVM hangs");
        } finally {
            process.destroyForcibly();
        }
        return process.exitValue();
    }

    private static ChildJvm start(
            Path scratch, String classPath, Map<String, String> environment, String program, String... options)
            throws Exception {
        int status = finish(scratch, environment, options, "-cp", classPath, program);
        Path out = scratch.resolve("stdout");
        Path err = scratch.resolve("stderr");
        assertEquals(0, status, Files.readString(out) + Files.readString(err));

        Properties facts = new Properties();
        facts.load(new StringReader(Files.readString(out)));
        List<String> log = Files.readAllLines(err).stream()
                .filter(line -> !line.isBlank() && !line.startsWith("WARNING: "))
                .toList();
        return new ChildJvm(facts, log);
    }

    /** Whether this JDK starts with the option. */
    public static boolean isSupported(String option) throws Exception {
        ProcessBuilder probe = new ProcessBuilder(JAVA, option, "-version");
        return probe.redirectErrorStream(true).redirectOutput(Redirect.DISCARD).start().waitFor() == 0;
    }

    /** The jar or the folder that a class came from. */
    public static Path jarOf(Class<?> member) throws URISyntaxException {
        return Path.of(member.getProtectionDomain().getCodeSource().getLocation().toURI());
    }

    public String fact(String key) {
        return facts.getProperty(key);
    }
}
