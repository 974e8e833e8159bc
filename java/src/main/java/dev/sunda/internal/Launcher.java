package dev.sunda.internal;

import dev.sunda.OffloadException;
import java.lang.ref.Reference;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntConsumer;

/** Sends a launch to the device that the settings name, or to the JVM when that device cannot take it. */
public final class Launcher {
    private static final Set<DeviceKind> REPORTED_ABSENT = ConcurrentHashMap.newKeySet();

    public static void forEach(int count, IntConsumer body) {
        Settings settings = Settings.current();
        if (count <= 0) {
            return;
        }
        boolean offloaded = switch (settings.device()) {
            case CPU -> NativeLibrary.load(settings.strict()) && runOnCpu(count, body, settings);
            case PTX, HSAIL -> {
                reportAbsent(settings.device(), settings.strict());
                yield false;
            }
            case JVM -> false;
        };
        if (!offloaded) {
            Counters.JVM_LAUNCHES.increment();
            OrderedExecutor.run(0, count, body);
        }
    }

    private static boolean runOnCpu(int count, IntConsumer body, Settings settings) {
        KernelCache cache = KernelCache.of(body.getClass());
        try {
            return Native.forEach(cache.handle(), count, body, settings.strict(), settings.dumpDirectory());
        } finally {
            Reference.reachabilityFence(cache);
        }
    }

    private static void reportAbsent(DeviceKind device, boolean strict) {
        if (strict) {
            throw new OffloadException(absence(device));
        }
        // Without the library there is no logger, but the loader has then said that lambdas run on the JVM.
        if (REPORTED_ABSENT.add(device) && NativeLibrary.load(false)) {
            Native.warn(absence(device) + ", so lambdas run on the JVM");
        }
    }

    private static String absence(DeviceKind device) {
        return "this build of Sunda has no " + device + " device";
    }

    private Launcher() {}
}
