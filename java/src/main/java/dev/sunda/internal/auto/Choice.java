package dev.sunda.internal.auto;

import dev.sunda.internal.device.DeviceKind;
import dev.sunda.internal.launch.Loop;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.loader.NativeLibrary;
import dev.sunda.internal.report.Report;
import java.util.Locale;
import java.util.function.IntConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Where {@code auto} sends a body and why, in the words of {@code Sunda.explain}.
 *
 * @param compiledDevice the device that leads, or the CPU while the JVM does
 * @param reason a line that names the device which is chosen
 * @param times a line for each size of launch that has been timed
 */
public record Choice(DeviceKind compiledDevice, String reason, String times) {
    /** A count of 0 stands for launches of any size. */
    public static Choice of(int count, IntConsumer body, Settings settings) {
        Policy policy = Auto.of(body).policy(new Loop(count, body), settings);
        int[] sizes = IntStream.of(policy.timedSizes())
                .filter(size -> count == 0 || size == Integer.highestOneBit(count))
                .toArray();
        Route leader = sizes.length == 0 ? policy.fallback() : policy.selector(sizes[sizes.length - 1]).leader();
        String reason;
        if (policy.stage() != Policy.Stage.COMPILED) {
            reason = "jvm until its launches have earned a compilation, and then cpu wherever auto finds that faster\n";
        } else if (sizes.length == 0) {
            reason = leader.device() + " at first, because auto has yet to time a launch of this size\n";
        } else {
            String size = count == 0 ? "its largest launches" : "launches of this size";
            reason = leader.device() + ", because auto has found that the fastest for " + size + "\n";
        }
        String times = IntStream.of(sizes).mapToObj(size -> times(size, policy)).collect(Collectors.joining());
        return new Choice(leader.isCompiled() ? leader.device() : DeviceKind.CPU, reason, times);
    }

    /** Why a body has run where it has, for the report. It is worded to follow "because". */
    static String verdict(Policy policy) {
        DeviceSelector selector = policy.busiest();
        Route leader = selector == null ? policy.fallback() : selector.leader();
        Route device = leader.isCompiled() ? leader : Route.CPU;
        if (NativeLibrary.isLoaded() && Debugger.IS_ATTACHED) {
            return Debugger.REASON;
        } else if (policy.fallback().isCompiled()) {
            return "strict mode never chooses the JVM";
        } else if (policy.stage() == Policy.Stage.UNEARNED) {
            return Report.TOO_BRIEF;
        } else if (policy.stage() == Policy.Stage.REFUSED) {
            return NativeLibrary.isLoaded()
                    ? "its code would have no lanes, and so gain little; " + Report.NAME_A_DEVICE
                    : "Sunda's native library could not be loaded";
        } else if (selector == null || Double.isNaN(selector.cost(device))) {
            return "its code came too late for a trial; " + Report.NAME_A_DEVICE;
        }
        Route jvm = leader == Route.ALONE || Double.isNaN(selector.cost(Route.POOL)) ? Route.ALONE : Route.POOL;
        return (leader.isCompiled() ? device : "the JVM") + " proved faster: an item last took "
                + duration(selector.cost(device)) + " on " + device + " and " + duration(selector.cost(jvm))
                + " on the JVM" + (leader.isCompiled() ? "" : "; Sunda.explain shows what slows it");
    }

    private static String duration(double nanos) {
        return nanos < 1e5
                ? String.format(Locale.ROOT, nanos < 100 ? "%.2f ns" : "%,.0f ns", nanos)
                : String.format(Locale.ROOT, "%,.2f ms", nanos / 1e6);
    }

    private static String times(int size, Policy policy) {
        DeviceSelector selector = policy.selector(size);
        return Stream.of(Route.ALL)
                .filter(route -> !Double.isNaN(selector.cost(route)))
                .map(route -> String.format(Locale.ROOT, "%s %.2f ns%s", route, selector.cost(route),
                        route == selector.leader() ? " (chosen)" : ""))
                .collect(Collectors.joining(", ", "  an item of " + size + " to " + (2L * size - 1) + ": ", "\n"));
    }
}
