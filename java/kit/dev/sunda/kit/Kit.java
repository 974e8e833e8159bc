package dev.sunda.kit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * The unpacked archive, as {@code tools/build_gpu_kit.sh} lays it out.
 *
 * @param scratch a temporary folder, which closing removes
 */
record Kit(Path root, Path scratch) implements AutoCloseable {
    static Kit at(Path root) throws IOException {
        return new Kit(root.toRealPath(), Files.createTempDirectory("sunda-gpu-kit"));
    }

    /** Where the host's CUDA toolkit is, if it has one. */
    static String toolkit() {
        return System.getenv().getOrDefault("CUDA_HOME", "/usr/local/cuda");
    }

    String path(String name) {
        return root.resolve(name).toString();
    }

    /** A working folder for one child process. */
    Path newFolder() {
        try {
            return Files.createTempDirectory(scratch, "child");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The command for a JVM that may use {@code card}. The arguments are more options, a class, and its own. */
    List<String> java(Card card, String... arguments) {
        List<String> command = new ArrayList<>(List.of(path("runtime/bin/java"),
                "--enable-native-access=ALL-UNNAMED", "-XX:+ErrorFileToStderr", "-Djava.io.tmpdir=" + scratch,
                "-Dsunda.cuda.library=" + card.library(), "-cp", path("classes") + ":" + path("lib") + "/*"));
        command.addAll(List.of(arguments));
        return command;
    }

    @Override
    public void close() throws IOException {
        try (Stream<Path> files = Files.walk(scratch)) {
            files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
        }
    }
}
