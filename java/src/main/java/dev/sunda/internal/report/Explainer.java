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
import dev.sunda.internal.reduce.Reduction;
import dev.sunda.internal.reduce.Terms;
import java.lang.ref.Reference;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;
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
        return describe(ANY_SIZE, body, device -> body);
    }

    public static String explain(int count, IntConsumer body) {
        return explain(count, body, device -> body);
    }

    /** Explains the launch that runs a reduction's map. */
    public static String explain(int count, Terms terms) {
        Objects.requireNonNull(terms.map(), "map");
        Objects.requireNonNull(terms.operator(), "operator");
        Reduction reduction = new Reduction(count, OptionalLong.empty(), terms);
        return explain(count, reduction.body(), reduction::bodyOn);
    }

    /** @param kernel given an open device, the body that it compiles for a job that is timed as {@code body} */
    private static String explain(int count, IntConsumer body, Function<Settings, IntConsumer> kernel) {
        return count > 0 ? describe(count, body, kernel) : heading(body) + "nowhere, because there are no items\n";
    }

    private static String heading(IntConsumer body) {
        return "Lambda: " + Wrapper.nameOf(body).replaceAll("\\p{Cc}", " ") + "\nRuns on: ";
    }

    private static String describe(int count, IntConsumer body, Function<Settings, IntConsumer> kernel) {
        Settings settings = Settings.current();
        if (settings.isAuto()) {
            return heading(body) + underAuto(count, body, kernel, settings);
        }
        String device = settings.kind() + (settings.gpuIndex() > 0 ? ":" + settings.gpuIndex() : "");
        String chooser = ThreadPlacement.deviceOr(null) == null ? "sunda.device" : "a placement";
        String named = device + ", because " + chooser + " names it\n";
        if (settings.kind() == DeviceKind.JVM) {
            Findings onCpu = examine(settings.on(DeviceKind.CPU), count, kernel);
            String otherwise = onCpu.refusal.map(why -> "cpu would refuse it, because " + why).orElse("On cpu:");
            return heading(body) + named + otherwise + "\n" + onCpu.details;
        }
        Findings findings = examine(settings, count, kernel);
        return heading(body) + findings.refusal.map(why -> refused(settings, why)).orElse(named) + findings.details;
    }

    private static String refused(Settings settings, String reason) {
        return (settings.strict() ? "nowhere; in strict mode a launch throws" : "jvm") + ", because " + reason + "\n";
    }

    private static String underAuto(
            int count, IntConsumer body, Function<Settings, IntConsumer> kernel, Settings settings) {
        Choice choice = Choice.of(count, body, settings);
        Findings findings = examine(settings.on(choice.compiledDevice()), count, kernel);
        return findings.refusal.map(why -> refused(settings, why)).orElse(choice.reason()) + choice.times()
                + findings.details;
    }

    private static Findings examine(Settings device, int count, Function<Settings, IntConsumer> kernel) {
        Optional<String> absence =
                device.kind().isGpu() ? device.kind().driver().open(device.gpuIndex()) : NativeLibrary.absence();
        if (absence.isPresent()) {
            return Findings.refused("the " + device.kind() + " device is not initialised: " + absence.get());
        }
        if (device.isAuto() && Debugger.IS_ATTACHED) {
            return Findings.refused(Debugger.REASON);
        }
        Flight.informLibrary();
        IntConsumer body = kernel.apply(device);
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
