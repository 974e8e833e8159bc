package dev.sunda.fuzz.calls;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.Javac;
import dev.sunda.behaviour.harness.Oracle;
import dev.sunda.fuzz.DeviceShare;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/**
 * Holds programs with deep and shared calls to the JVM, in strict mode. It runs {@code sunda.fuzz.programs} of them,
 * with consecutive seeds from {@code sunda.fuzz.seed}.
 */
@Tag("every-device")
@Tag("fuzz-calls")
@Tag("one-jdk")
@Tag("slow")
final class GeneratedCallsTest {
    private static final int PROGRAMS = Integer.getInteger("sunda.fuzz.programs", 20);
    private static final long FIRST_SEED = Long.getLong("sunda.fuzz.seed", 1);

    /** The second has items that no sample of the first has seen. */
    private static final int[] ITEM_COUNTS = {5, 150};

    @TestFactory
    Stream<DynamicTest> generatedCalls() {
        Map<Device, DeviceShare> shares = new LinkedHashMap<>();
        Device.inEachWay().forEach(device -> shares.put(device, new DeviceShare(device)));
        List<Device> devices = shares.keySet().stream().filter(Device::compiles).toList();
        Stream<DynamicTest> programs = LongStream.range(FIRST_SEED, FIRST_SEED + PROGRAMS).boxed().flatMap(seed -> {
            String name = "Calls" + seed, source = new CallWriter(seed).source(name);
            Class<?> compiled = Javac.compile(Map.of(name, source)).load(name);
            List<Device> ways = devices.stream().filter(it -> !it.isToldToCopy() || seed % 2 == 0).toList();
            return CaseSuite.on(ways, name, device -> shares.get(device).count(() -> check(device, compiled, source)));
        });
        return Stream.concat(programs, devices.stream().map(device -> shares.get(device).isAtLeast(0.6)));
    }

    /** Returns how many items it launched. */
    private static long check(Device device, Class<?> compiled, String source) {
        long launched = 0;
        for (int items : ITEM_COUNTS) {
            try {
                Oracle.check(device, () -> CaseSuite.call(Case.class, compiled, "make", items));
            } catch (AssertionError e) {
                throw new AssertionError(e.getMessage() + "\n" + source, e);
            }
            launched += items;
        }
        return launched;
    }
}
