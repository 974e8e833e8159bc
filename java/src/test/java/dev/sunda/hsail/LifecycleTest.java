package dev.sunda.hsail;

import static dev.sunda.cuda.Simulated.assertContains;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.ChildJvm;
import dev.sunda.consumer.Squares;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Finding devices, not finding them, and the end of the process. Each needs a JVM of its own. */
@Tag("hsail-only")
class LifecycleTest {
    private static final Path OKRA = Path.of(System.getProperty("sunda.test.okra.simulator"));
    /** Later options override earlier ones, and the first are for a quick start. */
    private static final List<String> OPTIONS = List.of(
            "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "--enable-native-access=ALL-UNNAMED",
            "-Djava.library.path=" + System.getProperty("sunda.test.library.directory"),
            "-Dsunda.cuda.library=" + System.getProperty("sunda.test.cuda.simulator"), "-Dsunda.okra.library=" + OKRA,
            "-Dsunda.device=hsail", "-Dsunda.strict=true");

    @TempDir
    Path scratch;

    private static String[] options(String... more) {
        return Stream.concat(OPTIONS.stream(), Stream.of(more)).toArray(String[]::new);
    }

    private ChildJvm run(Class<?> program, Map<String, String> environment, String... options) throws Exception {
        List<Path> classPath =
                Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator)).map(Path::of).toList();
        return ChildJvm.run(scratch, classPath, environment, program, options(options));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', value = {
        "-Dsunda.okra.library=absent.so | Okra cannot be loaded: absent.so",
        "-Dsunda.okra.library=libm.so.6 | libm.so.6 has no okra_create_context",
        "-Dsunda.strict=true            | okra_get_context failed"
    })
    void withoutADeviceTheReasonIsGivenAndTextIsStillMade(String option, String reason) throws Exception {
        // With no programs to run, the simulator refuses to make a context.
        ChildJvm child = run(Programs.WithoutDevice.class, Map.of("PATH", scratch.toString()), option);
        assertEquals("false", child.fact("initialized"));
        for (String fact : List.of("reason", "generate", "install", "forEach")) {
            assertContains(reason, child.fact(fact));
        }
        assertEquals("module &sunda", child.fact("text"));
    }

    @Test
    void aLambdaThatOkraRefusesRunsOnTheJvmAndLogsOnce() throws Exception {
        ChildJvm child = run(Squares.class, Map.of("SUNDA_SIM_OPTIMIZATION", "none"), "-Dsunda.strict=false");
        List<String> warnings = child.log().stream().filter(line -> line.startsWith("[sunda")).toList();
        assertEquals(1, warnings.size(), warnings::toString);
        assertContains("runs on the JVM, because the device failed: okra_create_kernel failed", warnings.get(0));
    }

    @Test
    void theEarlierInterfaceRunsKernelsUnderTheJniChecker() throws Exception {
        Path earlier = OKRA.resolveSibling("earlier").resolve(OKRA.getFileName());
        ChildJvm child = run(Programs.RunsASlice.class, Map.of(), "-Dsunda.okra.library=" + earlier, "-Xcheck:jni");
        assertEquals(Map.of("name", "Okra, earlier API"), child.facts());
    }

    @Test
    void exitDisposesOfEachKernelOnceAndThenOfTheContext() throws Exception {
        ChildJvm child = run(Programs.ExitsWhileBusy.class, Map.of("SUNDA_LOG", "sunda::device=trace"));
        assertContains("disposed of", child.fact("late"));
        assertEquals(3, child.log().stream().filter(line -> line.matches(".*okra_dispose_kernel.* = 0")).count());
        String last = child.log().get(child.log().size() - 1);
        assertTrue(last.matches(".*okra_dispose_context.* = 0"), last);
    }

    @Test
    void everyDeviceIsListed() throws Exception {
        Map<String, String> cards = Map.of("SUNDA_SIM_CARDS", "2", "SUNDA_SIM_MEMORY", "5000000000");
        ChildJvm child = run(Programs.ListsDevices.class, cards, "-XX:ActiveProcessorCount=3");
        assertMatches("CPU\\|.+-bit vectors\\|3\\|[1-9]\\d+\\|present", child.fact("cpu"));
        assertMatches("PTX\\|.+, sm_90\\|[1-9]\\d+\\|5000000000\\|present", child.fact("ptx1"));
        assertMatches("HSAIL\\|Okra\\|1\\|[1-9]\\d+\\|present", child.fact("hsail"));
        assertMatches("JVM\\|.+\\|3\\|[1-9]\\d+\\|present", child.fact("jvm"));
        assertEquals("[PTX, HSAIL]", child.fact("architectures"));
        assertEquals(List.of("0", "1", "2"), Stream.of("before", "listed", "after").map(child::fact).toList());
    }

    @Test
    void absentDevicesAreListedWithTheReason() throws Exception {
        ChildJvm child = run(
                Programs.ListsDevices.class, Map.of("SUNDA_SIM_CAPABILITY", "6.1"), "-Dsunda.okra.library=absent.so");
        assertMatches("PTX\\|\\|0\\|0\\|.*too old.*", child.fact("ptx0"));
        assertMatches("HSAIL\\|\\|0\\|0\\|Okra cannot be loaded.*", child.fact("hsail"));
        assertEquals("[]", child.fact("architectures"));
        assertEquals("0", child.fact("after"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', value = {
        "SUNDA_LOG       | warn             | 0 | 4 | GPUs initialised: 2",
        "SUNDA_SIM_CARDS | 0                | 0 | 3 | ptx (PTX): absent: the driver finds no NVIDIA card",
        "SUNDA_SIM_FAIL  | cuLaunchKernel:2 | 1 | 3 | self-check FAILED: dev.sunda.OffloadException: cuLaunchKernel"
    })
    void theJarChecksEachDevice(String variable, String value, int status, int passes, String line) throws Exception {
        assertEquals(status, ChildJvm.runJar(scratch, Map.of(variable, value), options()));
        String printed = Files.readString(scratch.resolve("stdout"));
        assertEquals(passes, printed.lines().filter(each -> each.endsWith("self-check passed")).count(), printed);
        assertContains(line, printed);
    }

    private static void assertMatches(String pattern, String actual) {
        assertTrue(actual != null && actual.matches(pattern), actual);
    }
}
