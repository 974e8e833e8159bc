package dev.sunda.internal.auto;

import dev.sunda.internal.device.DeviceKind;
import dev.sunda.internal.device.Devices;
import dev.sunda.internal.device.GpuDriver;
import dev.sunda.internal.launch.Job;
import dev.sunda.internal.launch.Launcher;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.report.Report;

/**
 * Tells the report of a body whose launches inside resident scopes may gain from a named GPU, which alone keeps their
 * data. They must be long enough for a GPU, and have taken longer in all than opening one and copying once would.
 */
final class ScopeAdvice {
    private long nanosInScopes;
    private boolean isDecided;

    /** For a job that has taken so long inside a scope. */
    synchronized void note(Job job, Policy policy, Settings settings, long nanos) {
        nanosInScopes += nanos >= Policy.GPU_LAUNCH_NANOS ? nanos : 0;
        if (isDecided || nanosInScopes < Policy.GPU_EARNING_NANOS || policy.stage() != Policy.Stage.COMPILED) {
            return;
        }
        isDecided = true;
        long copying = Policy.nanosToMove(Launcher.bytesToMove(settings, job.items(), job.realBody()));
        for (DeviceKind kind : DeviceKind.values()) {
            if (copying < nanosInScopes && kind.has(GpuDriver.OWN_MEMORY) && Devices.isPresent(kind)) {
                Report.ofBody(job.body()).ifPresent(line -> line.advise("its resident scope keeps data on a GPU only "
                        + "if one is named, so -Dsunda.device=" + kind + " may be faster"));
            }
        }
    }
}
