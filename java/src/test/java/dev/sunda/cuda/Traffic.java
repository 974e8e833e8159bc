package dev.sunda.cuda;

import static dev.sunda.internal.Native.BYTES_TO_DEVICE;
import static dev.sunda.internal.Native.BYTES_TO_HOST;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.Simulator;
import dev.sunda.internal.report.Counters;

/** What some work on {@code ptx}, in strict mode, asks of this JVM's simulator. */
record Traffic(long up, long down, long waits) {
    static final Device PTX = new Device("ptx");

    static void assumeSimulator() {
        String simulator = System.getProperty("sunda.test.cuda.simulator");
        assumeTrue(simulator.equals(System.getProperty("sunda.cuda.library")), "it needs the simulator's controls");
    }

    static Traffic of(Runnable work) {
        assumeSimulator();
        Traffic before = soFar();
        PTX.select(true, work);
        Traffic after = soFar();
        return new Traffic(after.up - before.up, after.down - before.down, after.waits - before.waits);
    }

    private static Traffic soFar() {
        long waits = Simulator.report().lines()
                .filter(line -> line.matches("calls\\.\\w+(Synchronize|Query) \\d+"))
                .mapToLong(line -> Long.parseLong(line.split(" ")[1]))
                .sum();
        return new Traffic(Counters.snapshot()[BYTES_TO_DEVICE], Counters.snapshot()[BYTES_TO_HOST], waits);
    }

    Traffic assertAtMost(long mostUp, long mostDown) {
        assertTrue(up <= mostUp && down <= mostDown, () -> this + " exceeds " + mostUp + " or " + mostDown);
        return this;
    }
}
