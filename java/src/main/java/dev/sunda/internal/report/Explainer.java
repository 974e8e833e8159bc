package dev.sunda.internal.report;

import dev.sunda.OffloadException;
import dev.sunda.internal.Native;
import dev.sunda.internal.auto.Choice;
import dev.sunda.internal.auto.Debugger;
import dev.sunda.internal.device.DeviceKind;
import dev.sunda.internal.launch.KernelCache;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.launch.ThreadPlacement;
import dev.sunda.internal.launch.Wrapper;
import dev.sunda.internal.loader.NativeLibrary;
import java.lang.ref.Reference;
import java.util.Optional;
import java.util.function.IntConsumer;

/** Says where a body would run, and what its kernel would do. It changes nothing that {@code auto} has learnt. */
public final class Explainer {
    /** As a count, it asks for one that suits the body's arrays. */
    private static final int ANY_SIZE = 0;

    /** @param refusal why the device does not take the body, worded to follow "because" */
    private record Findings(Optional<String> refusal, String details) {
        static Findings refused(String reason) {
            return new Findings(Optional.of(reason), "");
        }
    }

    /** For a launch of a size that suits the body's arrays. */
    public static String explain(IntConsumer body) {
        return describe(ANY_SIZE, body);
    }

    public static String explain(int count, IntConsumer body) {
        return count > 0 ? describe(count, body) : heading(body) + "nowhere, because there are no items\n";
    }

    private static String heading(IntConsumer body) {
        return "Lambda: " + Wrapper.nameOf(body).replaceAll("\\p{Cc}", " ") + "\nRuns on: ";
    }

    private static String describe(int count, IntConsumer body) {
        Settings settings = Settings.current();
        if (settings.isAuto()) {
            return heading(body) + underAuto(count, body, settings);
        }
        String device = settings.kind() + (settings.gpuIndex() > 0 ? ":" + settings.gpuIndex() : "");
        String chooser = ThreadPlacement.deviceOr(null) == null ? "sunda.device" : "a placement";
        String named = device + ", because " + chooser + " names it\n";
        if (settings.kind() == DeviceKind.JVM) {
            Findings onCpu = examine(settings.on(DeviceKind.CPU), count, body);
            String otherwise = onCpu.refusal.map(why -> "cpu would refuse it, because " + why).orElse("On cpu:");
            return heading(body) + named + otherwise + "\n" + onCpu.details;
        }
        Findings findings = examine(settings, count, body);
        return heading(body) + findings.refusal.map(why -> refused(settings, why)).orElse(named) + findings.details;
    }

    private static String refused(Settings settings, String reason) {
        return (settings.strict() ? "nowhere; in strict mode a launch throws" : "jvm") + ", because " + reason + "\n";
    }

    private static String underAuto(int count, IntConsumer body, Settings settings) {
        Choice choice = Choice.of(count, body, settings);
        Findings findings = examine(settings.on(choice.compiledDevice()), count, body);
        return findings.refusal.map(why -> refused(settings, why)).orElse(choice.reason()) + choice.times()
                + findings.details;
    }

    private static Findings examine(Settings device, int count, IntConsumer body) {
        Optional<String> absence =
                device.kind().isGpu() ? device.kind().driver().open(device.gpuIndex()) : NativeLibrary.absence();
        if (absence.isPresent()) {
            return Findings.refused("the " + device.kind() + " device is not initialised: " + absence.get());
        }
        if (device.isAuto() && Debugger.IS_ATTACHED) {
            return Findings.refused(Debugger.REASON);
        }
        Flight.informLibrary();
        KernelCache cache = KernelCache.of(body);
        try {
            String[] parts = Native.explain(
                    cache.handle(), device.nativeId(), count, body, device.bits(), device.dumpDirectory())
                    .split("\n", 2);
            return new Findings(Optional.of(parts[0]).filter(reason -> !reason.isEmpty()), parts[1]);
        } catch (OffloadException failure) {
            return Findings.refused("the device failed: " + failure.getMessage());
        } finally {
            Reference.reachabilityFence(cache);
        }
    }

    private Explainer() {}
}
