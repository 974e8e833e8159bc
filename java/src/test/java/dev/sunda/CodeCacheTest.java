package dev.sunda;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Machine code that one JVM leaves for the next. */
class CodeCacheTest {
    private static final String HIT = "machine code is in the cache";

    @TempDir
    Path scratch;

    /** Its kernel has both kinds of address that differ between processes: that of null, and a routine of the JVM's. */
    static final class Program {
        private record Node(double value, Node next) {}

        public static void main(String[] arguments) {
            Node[] nodes = new Node[3000];
            Arrays.setAll(nodes, i -> new Node(i / 500.0, i % 3 == 0 ? null : nodes[i - 1]));
            IntToDoubleFunction term = i -> Math.exp(nodes[i].next == null ? -1 : nodes[i].next.value);
            double[] out = new double[nodes.length];
            Sunda.forEach(out.length, i -> out[i] = term.applyAsDouble(i));
            System.out.println("isRight=" + Arrays.equals(out, IntStream.range(0, 3000).mapToDouble(term).toArray()));
        }
    }

    private ChildJvm run(String setting, String... more) throws Exception {
        Map<String, String> environment = Map.of("XDG_CACHE_HOME", scratch + "/cache", "SUNDA_LOG", "debug");
        Stream<String> options = Stream.of("-Dsunda.device=cpu", "-Dsunda.strict=true", "-Dsunda.math=jvm",
                "-Djava.library.path=" + System.getProperty("sunda.test.library.directory"),
                "-Dsunda.cache.disk=" + setting);
        ChildJvm child = ChildJvm.run(scratch, List.of(ChildJvm.JAR), environment, Program.class,
                Stream.concat(options, Stream.of(more)).toArray(String[]::new));
        assertEquals("true", child.fact("isRight"));
        return child;
    }

    private static boolean hasHit(ChildJvm child) {
        return child.log().stream().anyMatch(line -> line.contains(HIT));
    }

    private Path folder() {
        return scratch.resolve("cache/sunda/code");
    }

    private List<Path> entries() throws IOException {
        try (Stream<Path> files = Files.list(folder())) {
            return files.toList();
        }
    }

    @Test
    void aSecondRunUsesTheCodeUnlessItIsDamagedOrForAnotherHeap() throws Exception {
        assertFalse(hasHit(run("")));
        assertEquals("rwx------", PosixFilePermissions.toString(Files.getPosixFilePermissions(folder())));
        assertTrue(hasHit(run("")));
        for (Path entry : entries()) {
            byte[] bytes = Files.readAllBytes(entry);
            bytes[bytes.length / 2] ^= 1;
            Files.write(entry, bytes);
        }
        assertFalse(hasHit(run("")));
        assertTrue(hasHit(run("")));
        assertFalse(hasHit(run("", "-XX:-UseCompressedOops")));
    }

    @Test
    void aFolderThatOthersCouldWriteIsNotUsed() throws Exception {
        run("");
        Files.setPosixFilePermissions(folder(), PosixFilePermissions.fromString("rwxrwxrwx"));
        assertFalse(hasHit(run("")));
    }

    @Test
    void itCanBeTurnedOffAndAWrongSettingIsNamed() throws Exception {
        run(" Off ");
        assertTrue(run("lots").log().stream().anyMatch(line -> line.matches(".*sunda.cache.disk must be .*\"lots\"")));
        assertFalse(Files.exists(folder()));
    }
}
