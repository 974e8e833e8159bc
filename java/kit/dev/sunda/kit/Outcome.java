package dev.sunda.kit;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * How a child process ended.
 *
 * @param failure why it did not end normally, or null
 * @param output its standard output and error, together
 */
record Outcome(List<String> command, String failure, String output) {
    /** Runs a command in {@code folder}, and kills it and its children at the deadline. */
    static Outcome of(List<String> command, Map<String, String> environment, Path folder, Instant deadline) {
        long millis = Duration.between(Instant.now(), deadline).toMillis();
        if (millis <= 0) return new Outcome(command, "no time was left to start it", "");
        try {
            Path log = folder.resolve("child.log");
            var builder = new ProcessBuilder(command).directory(folder.toFile());
            builder.environment().putAll(environment);
            Process child = builder.redirectErrorStream(true).redirectOutput(log.toFile()).start();
            String failure = await(child, millis);
            return new Outcome(command, failure, new String(Files.readAllBytes(log), StandardCharsets.UTF_8));
        } catch (IOException e) {
            return new Outcome(command, e.getMessage(), "");
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    private static String await(Process child, long millis) throws InterruptedException {
        if (child.waitFor(millis, TimeUnit.MILLISECONDS)) {
            return child.exitValue() == 0 ? null : "it ended with status " + child.exitValue();
        }
        List<ProcessHandle> descendants = child.descendants().toList();
        child.destroyForcibly();
        descendants.forEach(ProcessHandle::destroyForcibly);
        return "it was stopped when its time ran out";
    }

    boolean succeeded() {
        return failure == null;
    }

    /** The value in the output's line {@code key=value}, or null. */
    String fact(String key) {
        Matcher line = Pattern.compile("(?m)^" + Pattern.quote(key) + "=(.*)$").matcher(output);
        return line.find() ? line.group(1) : null;
    }

    /** All the output's lines {@code key=number}. */
    Map<String, Double> figures() {
        return Pattern.compile("(?m)^([\\w.]+)=([\\d.]+)$").matcher(output).results()
                .collect(Collectors.toMap(line -> line.group(1), line -> Double.valueOf(line.group(2))));
    }

    String transcript() {
        return "\n$ " + String.join(" ", command) + "\n" + output + (succeeded() ? "" : "FAILED: " + failure + "\n");
    }
}
