package dev.sunda.cuda;

import static dev.sunda.cuda.Simulated.assertContains;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sunda.OffloadException;
import dev.sunda.Sunda;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each reason for "not initialised" is logged once, with the JVM running the items, and thrown in strict mode. */
@Tag("ptx-only")
class AbsenceTest {
    @TempDir
    Path scratch;

    static final class Launches {
        public static void main(String[] arguments) {
            int[] out = new int[10];
            for (String strict : new String[] {"false", "true", "false"}) {
                System.setProperty("sunda.strict", strict);
                try {
                    Sunda.forEach(out.length, i -> out[i]++);
                } catch (OffloadException refusal) {
                    System.out.println("refusal=" + refusal.getMessage());
                }
            }
            System.out.println("sum=" + Arrays.stream(out).sum());
            System.out.println("onJvm=" + Sunda.statistics().launches("jvm"));
        }
    }

    private Simulated assertAbsent(String reason, Map<String, String> environment, String... options) throws Exception {
        Simulated run = Simulated.run(scratch, Launches.class, environment, options);
        assertContains("the ptx device is not initialised: ", run.fact("refusal"));
        assertContains(reason, run.fact("refusal"));
        assertEquals(1, run.jvm().log().size(), run.jvm().log()::toString);
        assertContains(run.fact("refusal"), run.jvm().log().get(0));
        assertEquals("20", run.fact("sum"));
        assertEquals("2", run.fact("onJvm"));
        return run;
    }

    @Test
    void noDriver() throws Exception {
        Path missing = scratch.resolve("libcuda.so.1");
        assertAbsent("cannot be loaded: " + missing, Map.of(), "-Dsunda.cuda.library=" + missing);
    }

    @Test
    void aLibraryThatIsNoDriver() throws Exception {
        assertAbsent("libm.so.6 has no cuInit", Map.of(), "-Dsunda.cuda.library=libm.so.6");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', value = {
        "SUNDA_SIM_CARDS | 0 | finds no NVIDIA card",
        "SUNDA_SIM_DRIVER_VERSION | 9020 | too old: it has CUDA 9.2",
        "SUNDA_SIM_CAPABILITY | 6.1 | too old: Sunda needs sm_70"
    })
    void nothingThatCanRunTheCode(String variable, String value, String reason) throws Exception {
        assertAbsent(reason, Map.of(variable, value));
    }

    @Test
    void aCardPastTheLastListsThoseThatThereAre() throws Exception {
        Simulated run = assertAbsent("no card 2, only ptx:0 (", Map.of("SUNDA_SIM_CARDS", "2"), "-Dsunda.device=ptx:2");
        assertContains(" and ptx:1 (", run.fact("refusal"));
    }

    @Test
    void omitDeviceInitTouchesNoDriver() throws Exception {
        Simulated run = assertAbsent("omitDeviceInit is set", Map.of(), "-Dgraal.ptx.omitDeviceInit=true");
        assertEquals(Map.of(), run.calls());
    }

    /** Sunda finds all its symbols before it calls one, so these show too that NVIDIA exports them. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', value = {
        "driver.so | finds no NVIDIA card: cuInit failed with CUDA_ERROR_NO_DEVICE (100)",
        "stub.so | the toolkit's stub, not a driver: cuInit failed with an unnamed error (34)"
    })
    void nvidiasOwnLibrariesWithNoCard(String name, String reason) throws Exception {
        Path library = Path.of(System.getProperty("sunda.test.nvidia.driver"), name);
        assumeTrue(Files.exists(library) || System.getenv("CI") != null, "run make nvidia-driver, with micromamba");
        assertTrue(Files.exists(library), library + " is missing");
        assumeFalse(Files.exists(Path.of("/proc/driver/nvidia")), "this machine has a driver of its own");
        assertAbsent(reason, Map.of(), "-Dsunda.cuda.library=" + library);
    }
}
