package dev.sunda.ptx;

import static dev.sunda.cuda.Simulated.assertContains;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.ChildJvm;
import dev.sunda.cuda.Simulated;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The device's presence, its teardown and its failures, each in a JVM of its own. */
class LifecycleTest {
    private static final String COMPILED = "2[2, 2, 0]", OWN = "[11, 12, 3]";

    @TempDir
    Path scratch;

    @Test
    void omittingTheDeviceTouchesNoDriverAndStillGeneratesPtx() throws Exception {
        Simulated run = Simulated.run(scratch, Programs.Probe.class, Map.of(), "-Dgraal.ptx.omitDeviceInit=true");
        assertEquals(Map.of(), run.report());
        assertEquals("true", run.fact("initialized"));
        assertEquals("", run.fact("reason"));
        assertEquals("0", run.fact("processors"));
        assertContains(".entry", run.fact("text"));
        assertContains("omitDeviceInit", run.fact("installed"));
    }

    @Test
    void withoutADriverItIsNotInitialisedAndStillGeneratesPtx() throws Exception {
        Path absent = scratch.resolve("absent.so");
        ChildJvm child = Simulated.run(scratch, Programs.Probe.class, Map.of(), "-Dsunda.cuda.library=" + absent).jvm();
        assertNotInitialised(child, "driver cannot be loaded");
        assertContains(".entry", child.fact("text"));
    }

    @Test
    void withoutTheNativeLibraryItIsNotInitialised() throws Exception {
        assertNotInitialised(ChildJvm.run(scratch, Programs.Probe.class, "-Dos.arch=riscv64"), "native library");
    }

    private static void assertNotInitialised(ChildJvm child, String reason) {
        assertEquals("false", child.fact("initialized"));
        assertContains(reason, child.fact("reason"));
        assertEquals("0", child.fact("processors"));
        assertContains("OffloadException", child.fact("installed"));
        assertContains(reason, child.fact("installed"));
        assertEquals(List.of(), child.log());
    }

    @Test
    void processorsFollowTheCapabilityOfTheChosenCard() throws Exception {
        Simulated old = Simulated.run(scratch, Programs.Probe.class, Map.of("SUNDA_SIM_CAPABILITY", "3.5"));
        Simulated second = Simulated.run(
                scratch,
                Programs.Probe.class,
                Map.of("SUNDA_SIM_CAPABILITY", "8.0", "SUNDA_SIM_CARDS", "2"),
                "-Dsunda.device=ptx:1");
        int processors = Integer.parseInt(second.assertClean().fact("processors"));
        assertTrue(processors > 0 && processors % 64 == 0, second.fact("processors"));
        assertEquals("true", second.fact("installed"));
        assertEquals(processors / 64 * 192, Integer.parseInt(old.fact("processors")));
        assertContains("too old", old.fact("reason"));
    }

    @Test
    void initialisingRegistersOneHookAndDestroyingEndsEverything() throws Exception {
        Simulated run = Simulated.run(
                scratch, Programs.Natives.class, Map.of(), "--add-opens=java.base/java.lang=ALL-UNNAMED");
        run.assertClean();
        assertEquals(List.of("0", "true", "1"), facts(run, "hooksBefore", "initialize", "hooks"));
        assertTrue(Integer.parseInt(run.fact("processors")) > 0);
        assertEquals(List.of("false", "false", "0"), facts(run, "valid", "initializeAgain", "processorsAfter"));
        for (String failure : facts(run, "own", "compiled", "generate", "compile")) {
            assertContains("OffloadException", failure);
            assertContains("destroyContext", failure);
        }
    }

    @Test
    void theHookStopsADaemonThatIsLaunchingAndFreesEverything() throws Exception {
        Simulated run = Simulated.run(scratch, Programs.ExitsWhileLaunching.class, Map.of()).assertClean();
        assertContains("has been destroyed", run.fact("stopped"));
    }

    @Test
    void arraysAreMappedAndNothingLeaksUnderTheJniChecker() throws Exception {
        Path dump = scratch.resolve("dump");
        String dumping = "-Dsunda.dump=" + dump;
        Simulated run = Simulated.run(scratch, Programs.Launches.class, Map.of(), "-Xcheck:jni", dumping).assertClean();
        assertEquals(List.of(COMPILED, OWN), facts(run, "secondCompiled", "secondOwn"));
        assertContains("Index 0 out of bounds for length 0", run.fact("throws"));
        assertEquals("8", run.fact("items"));
        // The checker writes its warnings among the facts.
        assertEquals(6, run.jvm().facts().size(), run.jvm().facts()::toString);
        assertTrue(run.calls().get("cuMemHostRegister_v2") >= 5);
        try (var files = Files.list(dump)) {
            assertEquals(3, files.filter(file -> file.toString().matches(".*_bump-.*\\.ptx")).count());
        }
    }

    @Test
    void theLaunchersOwnCopiesKeepClearOfMappedPages() throws Exception {
        Simulated run = Simulated.run(scratch, Programs.ManyRows.class, Map.of(), "-Xcheck:jni").assertClean();
        assertEquals("300", run.fact("sum"));
    }

    @ParameterizedTest
    @ValueSource(strings = {
        "cuModuleLoadDataEx", "cuMemHostRegister_v2", "cuMemHostGetDevicePointer_v2", "cuMemAlloc_v2", "cuLaunchKernel",
        "cuMemcpyDtoHAsync_v2", "cuStreamSynchronize"
    })
    void aFailedDriverCallIsNamedAndTheNextLaunchWorks(String call) throws Exception {
        Simulated run = Simulated.run(scratch, Programs.Launches.class, Map.of("SUNDA_SIM_FAIL", call + ":1:1"));
        run.assertClean();
        assertContains("OffloadException", run.fact("firstCompiled"));
        assertContains(call + " failed with CUDA_ERROR_INVALID_VALUE", run.fact("firstCompiled"));
        assertEquals(List.of(OWN, COMPILED, OWN), facts(run, "firstOwn", "secondCompiled", "secondOwn"));
    }

    private static List<String> facts(Simulated run, String... keys) {
        return List.of(keys).stream().map(run::fact).toList();
    }
}
