package dev.sunda.bench.speed;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/** What a process that ran one job printed: a line of figures, and a line with a sample of its output. */
record Child(double[] figures, double[] sample) {
    /** The child's side. */
    void print() {
        for (double[] line : List.of(figures, sample)) {
            System.out.println(Arrays.stream(line).mapToObj(Double::toString).collect(Collectors.joining(" ")));
        }
    }

    /** Runs a JVM like this one. It caches no code, and has no other setting of Sunda's but {@code options}. */
    static Child ofJvm(List<String> options, Class<?> main, String... arguments)
            throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java",
                "--enable-native-access=ALL-UNNAMED", "-Xmx3g", "-Dsunda.cache.disk=off",
                "-cp", System.getProperty("java.class.path")));
        command.addAll(options);
        command.add(main.getName());
        command.addAll(List.of(arguments));
        return parse(linesOf(command));
    }

    static Child parse(List<String> lines) {
        return new Child(numbers(lines.get(lines.size() - 2)), numbers(lines.get(lines.size() - 1)));
    }

    /** Throws unless the process succeeds. */
    static List<String> linesOf(List<String> command) throws IOException, InterruptedException {
        ProcessBuilder builder = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT);
        // Some machines hold OpenBLAS to an older processor, or a peer to fewer cores, through these.
        builder.environment().keySet().removeIf(name -> name.matches("(OPENBLAS|OMP|SUNDA)_.*"));
        // An option may then choose the cache, through the home folder.
        builder.environment().remove("XDG_CACHE_HOME");
        Process process = builder.start();
        List<String> lines = process.inputReader().lines().toList();
        if (process.waitFor() != 0) {
            throw new IOException(String.join(" ", command) + " ended with status " + process.exitValue());
        }
        return lines;
    }

    private static double[] numbers(String line) {
        return Arrays.stream(line.strip().split(" ")).mapToDouble(Double::parseDouble).toArray();
    }
}
