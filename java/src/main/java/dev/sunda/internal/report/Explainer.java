package dev.sunda.internal.report;

import dev.sunda.OffloadException;
import dev.sunda.internal.Native;
import dev.sunda.internal.auto.Auto;
import dev.sunda.internal.auto.Debugger;
import dev.sunda.internal.auto.DeviceSelector;
import dev.sunda.internal.auto.Policy;
import dev.sunda.internal.auto.Route;
import dev.sunda.internal.device.Cuda;
import dev.sunda.internal.device.DeviceKind;
import dev.sunda.internal.device.Okra;
import dev.sunda.internal.launch.KernelCache;
import dev.sunda.internal.launch.Launcher;
import dev.sunda.internal.launch.Loop;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.launch.ThreadPlacement;
import dev.sunda.internal.launch.Wrapper;
import dev.sunda.internal.loader.NativeLibrary;
import java.lang.ref.Reference;
import java.util.Locale;
import java.util.Optional;
import java.util.function.IntConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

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
        String device = settings.device() + (settings.card() > 0 ? ":" + settings.card() : "");
        String chooser = ThreadPlacement.deviceOr(null) == null ? "sunda.device" : "a placement";
        String named = device + ", because " + chooser + " names it\n";
        if (settings.device() == DeviceKind.JVM) {
            Findings onCpu = examine(settings.on(Route.CPU), count, body);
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
        Policy policy = Auto.of(body).policy(new Loop(count, body), settings);
        int[] sizes = IntStream.of(policy.timedSizes())
                .filter(size -> count == ANY_SIZE || size == Integer.highestOneBit(count))
                .toArray();
        Route leader = sizes.length == 0 ? policy.fallback() : policy.contest(sizes[sizes.length - 1]).leader();
        Findings findings = examine(settings.on(leader.isCompiled() ? leader : Route.CPU), count, body);
        String choice;
        if (findings.refusal.isPresent()) {
            choice = refused(settings, findings.refusal.get());
        } else if (policy.stage() != Policy.Stage.COMPILED) {
            choice = "jvm until its launches have earned a compilation, and then cpu wherever auto finds that faster\n";
        } else if (sizes.length == 0) {
            choice = leader.device + " at first, because auto has yet to time a launch of this size\n";
        } else {
            String size = count == ANY_SIZE ? "its largest launches" : "launches of this size";
            choice = leader.device + ", because auto has found that the fastest for " + size + "\n";
        }
        String times = IntStream.of(sizes).mapToObj(size -> times(size, policy)).collect(Collectors.joining());
        return choice + times + findings.details;
    }

    private static String times(int size, Policy policy) {
        DeviceSelector contest = policy.contest(size);
        return Stream.of(Route.values())
                .filter(route -> !Double.isNaN(contest.cost(route)))
                .map(route -> String.format(Locale.ROOT, "%s%s %.2f ns%s", route.device,
                        route == Route.ALONE ? " on one thread" : "", contest.cost(route),
                        route == contest.leader() ? " (chosen)" : ""))
                .collect(Collectors.joining(", ", "  an item of " + size + " to " + (2L * size - 1) + ": ", "\n"));
    }

    private static Findings examine(Settings device, int count, IntConsumer body) {
        Optional<String> absence = switch (device.device()) {
            case CPU, JVM -> NativeLibrary.absence();
            case PTX -> Cuda.open(device.card());
            case HSAIL -> Okra.open();
        };
        if (absence.isPresent()) {
            return Findings.refused("the " + device.device() + " device is not initialised: " + absence.get());
        }
        if (device.isAuto() && Debugger.IS_ATTACHED) {
            return Findings.refused(Debugger.REASON);
        }
        Flight.informLibrary();
        KernelCache cache = KernelCache.of(body);
        try {
            int mode = device.mode();
            String[] parts = Native.explain(
                    cache.handle(), Launcher.cardOf(device), count, body, mode, device.dumpDirectory()).split("\n", 2);
            return new Findings(Optional.of(parts[0]).filter(reason -> !reason.isEmpty()), parts[1]);
        } catch (OffloadException failure) {
            return Findings.refused("the device failed: " + failure.getMessage());
        } finally {
            Reference.reachabilityFence(cache);
        }
    }

    private Explainer() {}
}
