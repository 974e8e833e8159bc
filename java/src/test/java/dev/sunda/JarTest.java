package dev.sunda;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.consumer.Squares;
import java.io.IOException;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The built jar, as a user's JVM meets it. */
@Tag("slow")
class JarTest {
    static final String LIBRARY = "dev/sunda/native/linux-x86_64/libsunda.so";

    /** Under the default, launches as short as these would not load the library. */
    private static final String CPU = "-Dsunda.device=cpu";

    @TempDir
    Path scratch;

    @Test
    void runsFromTheClassPath() throws Exception {
        assertRanOnCpu(ChildJvm.run(scratch, Squares.class, CPU));
    }

    @Test
    void runsFromTheModulePath() throws Exception {
        ChildJvm child = ChildJvm.run(
                scratch, List.of(), Squares.class, CPU, "--module-path=" + ChildJvm.JAR, "--add-modules=dev.sunda");
        assertRanOnCpu(child);
        assertEquals("dev.sunda", child.fact("module"));
    }

    @Test
    void exportsOnlyTheApi() {
        ModuleDescriptor module = ModuleFinder.of(ChildJvm.JAR).find("dev.sunda").orElseThrow().descriptor();
        assertEquals(
                List.of("dev.sunda", "dev.sunda.hsail", "dev.sunda.ptx"),
                module.exports().stream().filter(it -> !it.isQualified()).map(Object::toString).sorted().toList());
    }

    @Test
    void carriesItsLicenceAndNotice() throws IOException {
        try (FileSystem jar = FileSystems.newFileSystem(ChildJvm.JAR)) {
            assertContains("Apache License", Files.readString(jar.getPath("META-INF/LICENSE")));
            assertContains("LLVM", Files.readString(jar.getPath("META-INF/NOTICE")));
        }
    }

    @Test
    void deletesTheCopyThatItExtracts() throws Exception {
        Path temporary = Files.createDirectory(scratch.resolve("tmp")).toRealPath();
        ChildJvm child = ChildJvm.run(scratch, Squares.class, CPU, "-Djava.io.tmpdir=" + temporary);
        assertRanOnCpu(child);
        assertContains(temporary + "/sunda", child.fact("libraries"));
        assertEquals(List.of(), List.of(temporary.toFile().list()));
    }

    @ParameterizedTest
    @CsvSource({"dev.sunda.consumer.Squares", "dev.sunda.consumer.Squares$AfterLoadLibrary"})
    void usesOnlyTheCopyOnTheLibraryPath(Class<?> program) throws Exception {
        Path installed = scratch.toRealPath().resolve("libsunda.so");
        try (FileSystem jar = FileSystems.newFileSystem(ChildJvm.JAR)) {
            Files.copy(jar.getPath(LIBRARY), installed);
        }
        ChildJvm child = ChildJvm.run(scratch, program, CPU, "-Djava.library.path=" + scratch);
        assertRanOnCpu(child);
        assertEquals(installed.toString(), child.fact("libraries"));
    }

    @Test
    void theJvmDeviceAndStatisticsLoadNoLibrary() throws Exception {
        ChildJvm child = ChildJvm.run(scratch, Squares.class, "-Dsunda.device=jvm", "-Dsunda.strict");
        assertRanOnJvm(child);
        assertEquals(List.of(), child.log());
        assertEquals("", child.fact("libraries"));
    }

    @Test
    void anAbsentDeviceIsReportedOnce() throws Exception {
        String[] options = {"-Dsunda.device=hsail", "-Dsunda.okra.library=" + scratch.resolve("absent.so")};
        assertFellBack("Okra cannot be loaded", ChildJvm.run(scratch, Squares.class, options));
    }

    @Test
    void fallsBackWithoutItsLibrary() throws Exception {
        assertFellBack("no library for linux-x86_64", ChildJvm.run(scratch, jarWithoutLibrary(), Squares.class, CPU));
    }

    @Test
    void strictModeThrowsAtEveryLaunchWithoutTheLibrary() throws Exception {
        ChildJvm child = ChildJvm.run(scratch, jarWithoutLibrary(), Squares.class, "-Dsunda.strict");
        assertContains("no library for linux-x86_64", child.fact("refusal0"));
        assertEquals(child.fact("refusal0"), child.fact("refusal1"));
        assertContains("FileNotFoundException", child.fact("cause"));
        assertEquals("0", child.fact("sum"));
        assertEquals(List.of(), child.log());
    }

    @Test
    void fallsBackOnAnotherPlatform() throws Exception {
        assertFellBack("no library for linux-riscv64", runOnCpu("-Dos.arch=riscv64"));
    }

    @Test
    void namesTheSettingWhenItCannotExtract() throws Exception {
        Path absent = scratch.resolve("absent");
        assertFellBack("java.io.tmpdir must name", runOnCpu("-Djava.io.tmpdir=" + absent));
    }

    @Test
    @EnabledForJreRange(min = JRE.JAVA_24)
    void fallsBackWhenNativeAccessIsDenied() throws Exception {
        assertFellBack("IllegalCallerException", runOnCpu("--illegal-native-access=deny"));
    }

    @Test
    void isSmallerThan25Megabytes() throws IOException {
        assertTrue(Files.size(ChildJvm.JAR) < 25_000_000, Files.size(ChildJvm.JAR) + " bytes");
    }

    private ChildJvm runOnCpu(String option) throws Exception {
        return ChildJvm.run(scratch, Squares.class, CPU, option);
    }

    private List<Path> jarWithoutLibrary() throws IOException {
        Path copy = Files.copy(ChildJvm.JAR, scratch.resolve("bare.jar"));
        try (FileSystem jar = FileSystems.newFileSystem(copy)) {
            Files.deleteIfExists(jar.getPath(LIBRARY));
        }
        return List.of(copy);
    }

    private static void assertRanOnCpu(ChildJvm child) {
        assertEquals(List.of(), child.log());
        assertEquals(Squares.SUM, child.fact("sum"));
        assertEquals("2", child.fact("cpuLaunches"));
        assertEquals("0", child.fact("jvmLaunches"));
    }

    private static void assertRanOnJvm(ChildJvm child) {
        assertEquals(Squares.SUM, child.fact("sum"));
        assertEquals("0", child.fact("cpuLaunches"));
        assertEquals("2", child.fact("jvmLaunches"));
    }

    private static void assertFellBack(String reason, ChildJvm child) {
        assertRanOnJvm(child);
        assertEquals(1, child.log().size(), child.log().toString());
        assertContains(reason, child.log().get(0));
    }

    private static void assertContains(String part, String text) {
        assertTrue(text.contains(part), () -> "no \"" + part + "\" in: " + text);
    }
}
