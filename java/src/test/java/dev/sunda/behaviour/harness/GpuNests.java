package dev.sunda.behaviour.harness;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** Tells in which ways a GPU ran launches as nests, from the dumps of their kernels. */
public final class GpuNests {
    private static final Pattern WAY = Pattern.compile("// A nest, in (.*)\\.");

    /** Returns such names as "teams of 32". The launches' lambdas must not have been compiled yet. */
    public static Set<String> of(Runnable launches) {
        try {
            Path folder = Files.createTempDirectory("nests");
            Set<String> ways = new TreeSet<>();
            try {
                Device.withProperty("sunda.dump", folder.toString(), launches);
            } finally {
                for (File dump : folder.toFile().listFiles()) {
                    WAY.matcher(Files.readString(dump.toPath())).results().forEach(way -> ways.add(way.group(1)));
                    Files.delete(dump.toPath());
                }
                Files.delete(folder);
            }
            return ways;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private GpuNests() {}
}
