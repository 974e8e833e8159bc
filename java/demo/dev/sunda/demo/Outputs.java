package dev.sunda.demo;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Where the demos leave their results. */
final class Outputs {
    static Path file(String name) throws IOException {
        return Files.createDirectories(Path.of("target", "demo")).resolve(name);
    }

    private Outputs() {}
}
