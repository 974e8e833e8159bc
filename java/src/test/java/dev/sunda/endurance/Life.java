package dev.sunda.endurance;

import static dev.sunda.ChildJvm.jarOf;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.ChildJvm;
import dev.sunda.behaviour.harness.Device;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assertions;
import org.opentest4j.AssertionFailedError;

/** Runs this package's programs, at a quick size or with {@code -Dsunda.test.soak=true} at the full one. */
final class Life {
    static final boolean IS_SOAK = Boolean.getBoolean("sunda.test.soak");
    static final String DEVICES = "dev.sunda.endurance.Life#devices";

    /** Those under test that compile, and with the CPU the default. */
    static Stream<String> devices() {
        return Device.underTest().stream()
                .filter(Device::compiles)
                .flatMap(device -> device.name().equals("cpu") ? Stream.of("cpu", "auto") : Stream.of(device.name()));
    }

    static boolean isSimulated(String device) {
        return new Device(device).isTooSlowForHeavyCases();
    }

    static int size(int quick, int full) {
        return IS_SOAK ? full : quick;
    }

    /** The program must end normally, log nothing and not misuse the driver. The soak prints its figures. */
    static ChildJvm run(Path scratch, String device, Class<?> program, String... options) throws Exception {
        return run(scratch, device, Map.of(), program, options);
    }

    static ChildJvm run(
            Path scratch, String device, Map<String, String> environment, Class<?> program, String... options)
            throws Exception {
        List<String> all = new ArrayList<>(List.of("--enable-native-access=ALL-UNNAMED", "-XX:TieredStopAtLevel=1"));
        if (!device.equals("auto")) {
            all.addAll(List.of("-Dsunda.device=" + device, "-Dsunda.strict=true"));
            for (String key : List.of("sunda.cuda.library", "sunda.test.cuda.simulator", "sunda.okra.library")) {
                all.add("-D" + key + "=" + System.getProperty(key, ""));
            }
        }
        all.addAll(List.of(options));
        // The harness's link to the simulator needs JUnit.
        List<Path> jars = List.of(ChildJvm.JAR, jarOf(Assertions.class), jarOf(AssertionFailedError.class));
        Path report = scratch.resolve("report");
        Map<String, String> variables = new HashMap<>(environment);
        variables.putAll(Map.of("SUNDA_SIM_REPORT", report.toString(), "SUNDA_SIM_MODULES", scratch.toString()));
        ChildJvm child = ChildJvm.run(scratch, jars, variables, program, all.toArray(String[]::new));
        if (IS_SOAK) {
            System.out.println("JDK " + Runtime.version().feature() + " " + device + " " + program.getSimpleName() + " "
                    + List.of(options) + " " + new TreeMap<>(child.facts()));
        }
        assertEquals(List.of(), child.log());
        if (device.startsWith("ptx") && isSimulated(device)) {
            assertTrue(Files.readAllLines(report).contains("violations 0"), Files.readString(report));
        }
        return child;
    }

    static long number(ChildJvm child, String key) {
        return Long.parseLong(child.fact(key));
    }

    private Life() {}
}
