package dev.sunda.bench.speed;

import dev.sunda.bench.Outputs;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalDouble;
import java.util.stream.DoubleStream;

/** The native programs that {@code tools/build_peers.sh} left in a folder. Each one's name starts with its suite's. */
record Peers(Path folder) {
    /** Peers fuse and reorder their arithmetic, so their results are only near Java's. */
    private static final double TOLERANCE = 1e-3;
    private static final String SECONDS = "0.5";

    /** The tools that they were built with. */
    String describe() throws IOException {
        return Files.readString(folder.resolve("built-with")).strip();
    }

    /** The best time of any build that has the job. Throws if one's output is not as the JVM's {@code sample}. */
    OptionalDouble bestMillis(Suite suite, String job, double[] sample, boolean once)
            throws IOException, InterruptedException {
        DoubleStream.Builder times = DoubleStream.builder();
        try (DirectoryStream<Path> programs = Files.newDirectoryStream(folder, suite.id() + "*")) {
            for (Path program : programs) {
                List<String> lines = Child.linesOf(List.of(program.toString(), job, once ? "0" : SECONDS));
                if (lines.isEmpty()) continue;
                Child peer = Child.parse(lines);
                try {
                    Outputs.check(sample, peer.sample(), TOLERANCE);
                } catch (AssertionError wrong) {
                    throw new AssertionError(program + " " + job + ": in the sample, " + wrong.getMessage(), wrong);
                }
                times.add(peer.figures()[0]);
            }
        }
        return times.build().min();
    }
}
