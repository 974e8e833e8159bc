package dev.sunda.internal;

import dev.sunda.OffloadException;
import java.lang.ref.Reference;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.IntConsumer;

/** Sends a launch to the device that the settings name, or to the JVM when that device cannot take it. */
public final class Launcher {
    private static final Set<String> REPORTED_ABSENT = ConcurrentHashMap.newKeySet();

    /** Every element must be null or something that the body takes. */
    @SuppressWarnings("unchecked")
    public static void forEach(Object[] items, Consumer<?> body) {
        forEach(items.length, new EachElement(items, (Consumer<Object>) body));
    }

    public static void forEach(int count, IntConsumer body) {
        Settings settings = Settings.current();
        if (count <= 0) {
            return;
        }
        boolean offloaded = switch (settings.device()) {
            case CPU -> NativeLibrary.load(settings.strict()) && run(Native.NO_CARD, count, body, settings);
            case PTX -> isOpen(settings, Cuda.open(settings.card()), Cuda.isDestroyed())
                    && run(settings.card(), count, body, settings);
            case HSAIL -> isOpen(settings, Okra.open(), Okra.isDisposed()) && run(Native.OKRA, count, body, settings);
            case JVM -> false;
        };
        if (!offloaded) {
            Counters.JVM_LAUNCHES.increment();
            OrderedExecutor.run(0, count, body);
        }
    }

    private static boolean run(int card, int count, IntConsumer body, Settings settings) {
        KernelCache cache = KernelCache.of(body);
        try {
            return Native.forEach(cache.handle(), card, count, body, settings.strict(), settings.dumpDirectory());
        } finally {
            Reference.reachabilityFence(cache);
        }
    }

    /** A launch after teardown is the program's mistake, so it throws in any mode. */
    private static boolean isOpen(Settings settings, Optional<String> absence, boolean isTornDown) {
        if (absence.isPresent()) {
            String message = "the " + settings.device() + " device is not initialised: " + absence.get();
            reportAbsent(message, settings.strict() || isTornDown);
        }
        return absence.isEmpty();
    }

    private static void reportAbsent(String absence, boolean strict) {
        if (strict) {
            throw new OffloadException(absence);
        }
        // Without the library there is no logger, but the loader has then said that lambdas run on the JVM.
        if (REPORTED_ABSENT.add(absence) && NativeLibrary.load(false)) {
            Native.warn(absence + ", so lambdas run on the JVM");
        }
    }

    private Launcher() {}
}
