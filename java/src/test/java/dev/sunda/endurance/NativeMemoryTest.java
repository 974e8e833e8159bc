package dev.sunda.endurance;

import static dev.sunda.endurance.Life.number;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.ChildJvm;
import dev.sunda.behaviour.harness.Device;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Memory outside the Java heap stops growing, however many launches and lambdas there are. */
@Tag("every-device")
@Tag("endurance")
@Tag("slow")
class NativeMemoryTest {
    /** What the JVM itself may take: for the classes of each loader, and once, as it warms up. */
    private static final int KB_PER_KEPT_LOADER = 30, JVM_KB = 3000;
    private static final int KERNELS = 4, CODE_KB = 48;

    @TempDir
    Path scratch;

    /** A lambda takes long to earn its kernel under {@code auto}, so the quick form tries only the bound there. */
    static Stream<String> devices() {
        return Life.devices().filter(device -> Life.IS_SOAK || !device.equals("auto"));
    }

    @ParameterizedTest
    @MethodSource("devices")
    void manyLaunches(String device) throws Exception {
        int launches = Life.size(Life.isSimulated(device) ? 2000 : 20_000, 1_000_000);
        ChildJvm child = run(device, ManyLaunches.class, "-Dlaunches=" + launches);
        assertAtMost(device.equals("auto") ? 3 * JVM_KB : JVM_KB / 2, child, "residentGrowthKb");
        assertAtMost(CODE_KB, child, "codeGrowthKb");
    }

    @ParameterizedTest
    @MethodSource(Life.DEVICES)
    void theBoundFreesTheKernelsOfLoadersThatLiveOn(String device) throws Exception {
        int lambdas = Life.size(30, 1000);
        ChildJvm child = lambdas(device, lambdas, "-Dkeep=true", "-Dsunda.cache.kernels=" + KERNELS);
        assertAtMost(JVM_KB + lambdas * KB_PER_KEPT_LOADER, child, "residentGrowthKb");
        assertAtMost(CODE_KB, child, "codeGrowthKb");
        assertAtMost(0, child, "moduleGrowth");
        // Under auto the JVM may run a lambda that has a kernel, which then counts as unused.
        if (!device.equals("auto")) {
            assertEquals(0, number(child, "surplusKernels"));
            assertEquals(1, number(child, "kernelsForAnOldLambda"));
        }
    }

    /** The bound is out of reach, so only the unloading of classes frees kernels. */
    @ParameterizedTest
    @MethodSource("devices")
    void droppedLoadersTakeTheirKernelsWithThem(String device) throws Exception {
        int lambdas = Life.size(25, device.equals("auto") ? 1000 : 10_000);
        ChildJvm child = lambdas(device, lambdas, "-Dkeep=false", "-Dsunda.cache.kernels=" + Integer.MAX_VALUE);
        assertAtMost(Life.size(JVM_KB, 4 * JVM_KB), child, "residentGrowthKb");
        assertAtMost(CODE_KB, child, "codeGrowthKb");
        assertAtMost(0, child, "moduleGrowth");
    }

    @ParameterizedTest
    @ValueSource(strings = {"0", "-1", "many", ""})
    void aBadBoundIsNamed(String value) {
        int[] out = new int[1];
        Runnable launch = () -> new Device("cpu").forEach(1, i -> out[i] = 1);
        Exception refusal = assertThrows(IllegalArgumentException.class,
                () -> Device.withProperty("sunda.cache.kernels", value, launch));
        assertEquals("sunda.cache.kernels must be a whole number above 0, but is \"" + value + "\"",
                refusal.getMessage());
        assertEquals(0, out[0]);
    }

    private ChildJvm lambdas(String device, int count, String keep, String bound) throws Exception {
        String items = "-Ditems=" + (device.equals("auto") ? 100_000 : 64);
        ChildJvm child = run(device, ManyLambdas.class, "-Dlambdas=" + count, items, keep, bound);
        assertEquals(0, number(child, "loadersLeft"));
        return child;
    }

    /** With more arenas, each comes to hold a compilation's worth of free memory, at moments that vary. */
    private ChildJvm run(String device, Class<?> program, String... options) throws Exception {
        Stream<String> common = Stream.of("-Xms64m", "-Xmx64m", "-XX:+AlwaysPreTouch", "-XX:+UseSerialGC",
                "-Dmodules=" + (device.startsWith("ptx") && Life.isSimulated(device)));
        String[] all = Stream.concat(common, Stream.of(options)).toArray(String[]::new);
        return Life.run(scratch, device, Map.of("MALLOC_ARENA_MAX", "1"), program, all);
    }

    private static void assertAtMost(long limit, ChildJvm child, String key) {
        assertTrue(number(child, key) <= limit, () -> key + " is over " + limit + ": " + child.facts());
    }
}
