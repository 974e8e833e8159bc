package dev.sunda;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sunda.consumer.ManyLoaders;
import dev.sunda.consumer.Squares;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Where the native library comes from, on machines that are shared or locked down. */
@Tag("slow")
class LoadingTest {
    private static final String CPU = "-Dsunda.device=cpu";

    private Path scratch, cache;

    @BeforeEach
    void makeFolders(@TempDir Path temporary) throws IOException {
        scratch = temporary.toRealPath();
        cache = scratch.resolve("cache/sunda");
        Files.createDirectory(scratch.resolve("tmp"));
    }

    @Test
    void jvmsThatStartAtOnceShareOneCopyWhichLaterOnesReuse() throws Exception {
        List<Callable<Path>> starts = new ArrayList<>();
        for (int k = 0; k < 3; k++) {
            starts.add(() -> loaded(Files.createTempDirectory(scratch, "jvm")));
        }
        ExecutorService threads = Executors.newCachedThreadPool();
        for (Future<Path> start : threads.invokeAll(starts)) {
            assertEquals(cache, start.get().getParent());
        }
        threads.shutdown();
        Path library = files(cache).get(0);
        Object file = Files.getAttribute(library, "fileKey");
        assertEquals(List.of(loaded(scratch)), files(cache));
        assertEquals(file, Files.getAttribute(library, "fileKey"));
        assertEquals("rwx------", PosixFilePermissions.toString(Files.getPosixFilePermissions(cache)));
    }

    @Test
    void aDamagedCopyIsReplacedAndOldOnesAreDropped() throws Exception {
        Path library = loaded(scratch);
        long size = Files.size(library);
        try (FileChannel file = FileChannel.open(library, StandardOpenOption.WRITE)) {
            file.truncate(size / 2);
        }
        for (int age = 1; age <= 4; age++) {
            Path old = Files.createFile(cache.resolve("libsunda-" + age + ".so"));
            Files.setLastModifiedTime(old, FileTime.fromMillis(System.currentTimeMillis() - 86_400_000L * age));
        }
        assertEquals(library, loaded(scratch));
        assertEquals(size, Files.size(library));
        assertEquals(
                Set.of(library, cache.resolve("libsunda-1.so"), cache.resolve("libsunda-2.so")),
                Set.copyOf(files(cache)));
    }

    @Test
    void aFolderThatOthersCouldWriteIsNotUsed() throws Exception {
        Path library = loaded(scratch);
        for (Path shared : List.of(cache, cache.getParent())) {
            Files.setPosixFilePermissions(shared, PosixFilePermissions.fromString("rwxrwxrwx"));
            assertNotEquals(library, loaded(scratch));
            Files.setPosixFilePermissions(shared, PosixFilePermissions.fromString("rwx------"));
        }
        assertEquals(List.of(), files(scratch.resolve("tmp")));
    }

    @ParameterizedTest
    @ValueSource(strings = {"ro", "noexec"})
    void aLockedHomeLeavesTheTemporaryFolder(String option) throws Exception {
        String output = runWithMounts(option, "exec");
        assertTrue(output.contains("cpuLaunches=2") && output.contains("libraries=" + scratch + "/tmp/"), output);
    }

    @Test
    void aTemporaryFolderThatForbidsExecutionIsNamed() throws Exception {
        String output = runWithMounts("ro", "noexec");
        assertTrue(output.contains("jvmLaunches=2") && output.contains("sum=" + Squares.SUM), output);
        assertEquals(1, output.lines().filter(line -> line.contains("java.io.tmpdir must name")).count(), output);
    }

    @Test
    void eachClassLoaderGetsALibraryOfItsOwn() throws Exception {
        ChildJvm child = ChildJvm.run(scratch, ManyLoaders.class, CPU, "-Dsunda.strict");
        assertEquals("[15/0, 15/0, 15/0, 15/0]", child.fact("outcomes"));
        assertEquals(List.of(), child.log());
    }

    @Test
    void anotherReleasesLibraryIsRefused() throws Exception {
        Path installed = unpackLibrary();
        String bytes = Files.readString(installed, ISO_8859_1);
        int note = bytes.indexOf("Sunda: \0") + 8;
        // The jar's library is the one to change, since the installed one's fingerprint is also in its code.
        Path jar = Files.copy(ChildJvm.JAR, scratch.resolve("other.jar"));
        try (FileSystem other = FileSystems.newFileSystem(jar)) {
            Files.writeString(other.getPath(JarTest.LIBRARY), bytes.substring(0, note) + "0".repeat(16), ISO_8859_1);
        }
        ChildJvm child = ChildJvm.run(scratch, List.of(jar), Squares.class, CPU, "-Djava.library.path=" + scratch);
        assertEquals("2", child.fact("jvmLaunches"));
        assertEquals(1, child.log().size());
        assertTrue(child.log().get(0).contains("is not of this jar's release"), child.log().get(0));
    }

    @Test
    void aBareRuntimeAndTheSystemsOwnLibrariesAreEnough() throws Exception {
        ChildJvm child = ChildJvm.run(scratch, Squares.class, CPU, "--limit-modules=java.base");
        assertEquals("2", child.fact("cpuLaunches"));
        List<String> needed = Pattern.compile("NEEDED.*\\[(.*?)[.]so").matcher(
                run("readelf", "--dynamic", unpackLibrary().toString())).results().map(it -> it.group(1)).toList();
        assertFalse(needed.isEmpty());
        needed.forEach(name -> assertTrue(name.matches("libc|libm|libstdc[+][+]|libgcc_s|ld-linux.*"), name));
    }

    /** Runs a JVM with this test's cache, and returns the library that it used. */
    private Path loaded(Path output) throws Exception {
        ChildJvm child = ChildJvm.run(output, List.of(ChildJvm.JAR), Map.of("XDG_CACHE_HOME", scratch + "/cache"),
                Squares.class, CPU, "-Djava.io.tmpdir=" + scratch + "/tmp");
        assertEquals(List.of(), child.log());
        assertEquals("2", child.fact("cpuLaunches"));
        return Path.of(child.fact("libraries"));
    }

    /** Runs a JVM whose home and temporary folder are file systems of its own, with these mount options. */
    private String runWithMounts(String home, String temporary) throws Exception {
        boolean mayMount = new ProcessBuilder("unshare", "--map-root-user", "--mount", "true").start().waitFor() == 0;
        assumeTrue(mayMount || System.getenv("CI") != null, "this user cannot make a mount namespace");
        Files.createDirectory(scratch.resolve("home"));
        String script = """
                mount -t tmpfs -o "$1,mode=700" none "$0/home" && mount -t tmpfs -o "$2" none "$0/tmp" &&
                exec env -u XDG_CACHE_HOME "$3/bin/java" -Duser.home="$0/home" -Djava.io.tmpdir="$0/tmp" \\
                    -Djava.library.path="$0" -Dsunda.device=cpu -cp "$4" dev.sunda.consumer.Squares
                """;
        Path classes = Path.of(Squares.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        return run("unshare", "--map-root-user", "--mount", "sh", "-c", script, scratch.toString(), home, temporary,
                System.getProperty("java.home"), ChildJvm.JAR + ":" + classes);
    }

    private Path unpackLibrary() throws IOException {
        try (FileSystem jar = FileSystems.newFileSystem(ChildJvm.JAR)) {
            return Files.copy(jar.getPath(JarTest.LIBRARY), scratch.resolve("libsunda.so"));
        }
    }

    private static String run(String... command) throws Exception {
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes());
        assertEquals(0, process.waitFor(), output);
        return output;
    }

    private static List<Path> files(Path folder) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.toList();
        }
    }
}
