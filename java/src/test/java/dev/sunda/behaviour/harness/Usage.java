package dev.sunda.behaviour.harness;

import dev.sunda.Sunda;

/** How far Sunda's counters moved while something ran. They are process-wide, so tests must not run in parallel. */
public record Usage(long launches, long items, long launchesOnJvm, long handedBack, long kernels) {
    public static Usage of(Device device, Runnable action) {
        var before = Sunda.statistics();
        action.run();
        var after = Sunda.statistics();
        String name = device.name(), jvm = Device.JVM.name();
        return new Usage(
                after.launches(name) - before.launches(name),
                after.items(name) - before.items(name),
                after.launches(jvm) - before.launches(jvm),
                after.itemsHandedBack() - before.itemsHandedBack(),
                after.kernelsCompiled() - before.kernelsCompiled());
    }
}
