package dev.sunda.fuzz;

import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.Usage;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.DynamicTest;

/** How much of their work programs did on a device. Without strict mode, a suite could pass on the JVM alone. */
public final class DeviceShare {
    /** A few programs may all be ones that belong on the JVM. */
    private static final int FEWEST_PROGRAMS = 10;

    private final Device device;
    private int programs;
    private double shares;

    public DeviceShare(Device device) {
        this.device = device;
    }

    /** @param program runs one, and returns how many items it launched */
    public void count(LongSupplier program) {
        long[] launched = {0};
        Usage usage = Usage.of(device, () -> launched[0] = program.getAsLong());
        // A reduction or a scan may take several launches over its items.
        shares += Math.min(1, Math.max(0, (double) (usage.items() - usage.handedBack()) / launched[0]));
        programs++;
    }

    /** A test of the mean over the programs, to be run after them. */
    public DynamicTest isAtLeast(double least) {
        return DynamicTest.dynamicTest("the share of " + device, () -> {
            assumeTrue(programs >= FEWEST_PROGRAMS, "too few programs to tell");
            String finding = "%s ran %.0f%% of the items, in the mean over %d programs"
                    .formatted(device, 100 * shares / programs, programs);
            System.out.println(finding);
            assertTrue(shares >= least * programs, finding);
        });
    }
}
