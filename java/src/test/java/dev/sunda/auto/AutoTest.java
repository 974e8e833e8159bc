package dev.sunda.auto;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.ChildJvm;
import dev.sunda.consumer.Squares;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The default device, in JVMs of its own. Which route is the fastest is for {@code PolicyTest}. */
@Tag("slow")
class AutoTest {
    private static final String LIBRARY = "-Djava.library.path=" + System.getProperty("sunda.test.library.directory");

    @TempDir
    Path scratch;

    private ChildJvm run(Class<?> program, String... options) throws Exception {
        Stream<String> quick = Stream.of("-XX:TieredStopAtLevel=1", LIBRARY);
        return ChildJvm.run(scratch, program, Stream.concat(quick, Stream.of(options)).toArray(String[]::new));
    }

    private static void assertFacts(ChildJvm child, String... keys) {
        Stream.of(keys).forEach(key -> assertEquals("true", child.fact(key), key));
    }

    @Test
    void shortLaunchesStayOnTheJvmAndLoadNoLibrary() throws Exception {
        ChildJvm child = run(Squares.class);
        assertEquals(Squares.SUM, child.fact("sum"));
        assertEquals("2", child.fact("jvmLaunches"));
        assertEquals("", child.fact("libraries"));
    }

    @Test
    void aDumpIsWrittenWithoutBeingEarned() throws Exception {
        Path dump = scratch.resolve("dump");
        run(Squares.class, "-Dsunda.dump=" + dump);
        assertEquals(1, Stream.of(dump.toFile().list()).filter(name -> name.endsWith(".ll")).count());
    }

    @Test
    void aLambdaThatKeepsRunningEarnsItsKernel() throws Exception {
        ChildJvm child = run(Programs.EarnsItsKernel.class);
        assertFacts(child, "ranOnJvm", "isEachOnce", "isRight");
        assertEquals(List.of(), child.log());
    }

    @Test
    void aLongFirstLaunchMovesToTheDeviceAndThrowsForTheLowestIndex() throws Exception {
        assertFacts(run(Programs.MovesMidway.class), "ranOnBoth", "isEachOnce", "isRight", "isLowest");
    }

    @Test
    void aLongFirstReductionMovesToTheDeviceAndKeepsItsBits() throws Exception {
        assertFacts(run(Programs.ReducesMidway.class), "ranOnBoth", "isRight");
    }

    @Test
    void aLambdaThatEarnsACompilationAndIsRefusedLogsOneLine() throws Exception {
        ChildJvm child = run(Programs.DoesNotCompile.class);
        assertEquals("item 9999", child.fact("last"));
        assertEquals(1, child.log().size(), child.log()::toString);
        assertTrue(child.log().get(0).matches(".*runs on the JVM.*Programs.java:\\d+.*"), child.log()::toString);
    }

    @Test
    void eachItemRunsOnceWhileRoutesAreTriedWithinLaunches() throws Exception {
        assertFacts(run(Programs.ChangesRoute.class), "isEachOnce", "isEachRowOnce");
    }

    @Test
    void strictModeRefusesAtTheFirstLaunch() throws Exception {
        ChildJvm child = run(Programs.DoesNotCompile.class, "-Dsunda.strict=true");
        assertEquals("null", child.fact("last"));
        assertTrue(child.fact("refusal").contains("does not compile"), child.fact("refusal"));
    }

    @Test
    void launchesFromAStaticInitializerEndWhetherOrNotTheyCompile() throws Exception {
        ChildJvm child = run(Programs.FromAnInitializer.class);
        assertFacts(child, "isRight");
        assertEquals("100000", child.fact("sum"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"-Dsunda.device=auto", "-XX:-StackTraceInThrowable", "-Dsunda.device=cpu"})
    void aStaticInitializerIsFoundHoweverDeepTheLaunch(String option) throws Exception {
        assertFacts(run(Programs.DeepInAnInitializer.class, option), "isRight");
    }

    @ParameterizedTest
    @ValueSource(strings = {"auto", "cpu"})
    void aCopyThatWouldFillTheHeapIsNeverBegun(String device) throws Exception {
        ChildJvm child = run(Programs.FillsTheHeap.class, "-Xmx100m", "-XX:+ExitOnOutOfMemoryError",
                "-Dsunda.device=" + device, "-Dsunda.objects=copy");
        assertFacts(child, "isRight");
        String cause = device.equals("auto") ? "needs over 4 MB of the Java heap" : "the Java heap has no room";
        assertTrue(child.log().toString().contains(cause), child.log()::toString);
    }

    @Test
    void inPlaceTheSameMapNeedsNoRoom() throws Exception {
        ChildJvm child = run(Programs.FillsTheHeap.class, "-Xmx100m", "-XX:+ExitOnOutOfMemoryError",
                "-Dsunda.device=cpu", "-Dsunda.strict=true");
        assertFacts(child, "isRight");
        assertEquals(List.of(), child.log());
    }

    @ParameterizedTest
    @ValueSource(strings = {"auto", "copy"})
    void aLaunchKeepsNoObjectsAliveThatTheHeapNeedsForTheirReplacements(String objects) throws Exception {
        ChildJvm child = run(Programs.ReplacesItsRows.class, "-Xmx80m", "-XX:+UseSerialGC",
                "-XX:+ExitOnOutOfMemoryError", "-Dsunda.objects=" + objects);
        assertFacts(child, "isRight");
    }

    @Test
    void underADebuggerLambdasStayOnTheJvm() throws Exception {
        ChildJvm child = run(Programs.UntilItsCompilerEnds.class,
                "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:0");
        assertEquals("0", child.fact("kernels"));
        assertEquals(1, child.log().size(), child.log()::toString);
        assertTrue(child.log().get(0).contains("a debugger is attached"), child.log()::toString);
        assertEquals("1", run(Programs.UntilItsCompilerEnds.class).fact("kernels"));
    }

    @Test
    void exitingWhileTheLibraryIsExtractedLeavesNothingBehind() throws Exception {
        Path temporary = Files.createDirectory(scratch.resolve("tmp"));
        ChildJvm child = ChildJvm.run(scratch, Programs.ExitsWhileLoading.class, "-Djava.io.tmpdir=" + temporary);
        assertEquals(List.of(), child.log());
        assertEquals(List.of(), List.of(temporary.toFile().list()));
    }

    @Test
    @EnabledForJreRange(min = JRE.JAVA_22, disabledReason = "arenas need JDK 22")
    void aConfinedArenaStaysOnItsThreadAndASharedOneMayCloseAtAnyTime() throws Exception {
        ChildJvm child = ChildJvm.runSource(
                scratch, Path.of(AutoTest.class.getResource("ConfinedArena.java").toURI()), LIBRARY);
        assertEquals("199999", child.fact("last"));
        assertEquals("5", child.fact("onVirtualThread"), child.log()::toString);
        assertEquals("5", ChildJvm.runSource(scratch, Path.of(AutoTest.class.getResource("ConfinedArena.java").toURI()),
                LIBRARY, "-Djdk.virtualThreadScheduler.parallelism=1").fact("onVirtualThread"), "with no spare carrier");
    }

    @Test
    void theCompilerLetsGoOfTheBody() throws Exception {
        assertFacts(run(Programs.DropsItsArrays.class), "isCollected");
    }
}
