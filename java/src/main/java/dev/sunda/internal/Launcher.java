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
        run(new Loop(count, body));
    }

    /** An empty job runs nothing, but the settings are still checked. */
    static void run(Job job) {
        Settings settings = Settings.current();
        if (job.items() <= 0) {
            return;
        }
        boolean isOpen = switch (settings.device()) {
            case CPU -> NativeLibrary.load(settings.strict());
            case PTX -> isOpen(settings, Cuda.open(settings.card()), Cuda.isDestroyed());
            case HSAIL -> isOpen(settings, Okra.open(), Okra.isDisposed());
            case JVM -> false;
        };
        if (isOpen) {
            job.runOn(settings);
        } else {
            job.runOnJvm();
        }
    }

    /** Runs at least one item on an open device, or on the JVM if that refuses. */
    static void launch(Settings device, int count, IntConsumer body) {
        if (!call(device, count, body, device.strict() ? Native.STRICT : Native.LENIENT)) {
            launchOnJvm(count, body);
        }
    }

    /**
     * Runs a body whose items may be repeated, on the device alone. Returns false, and neither logs nor throws, if the
     * body does not compile or any item leaves the device.
     */
    static boolean attempt(Settings device, int count, IntConsumer body) {
        return call(device, count, body, Native.TENTATIVE);
    }

    /** Compiles a body for {@link #launch}, and runs no item. Returns whether the device takes it. */
    static boolean prepare(Settings device, int count, IntConsumer body) {
        throw new UnsupportedOperationException();
    }

    /** Compiles a body for {@link #attempt}, and runs no item. Returns whether the device takes it. */
    static boolean prepareAttempt(Settings device, int count, IntConsumer body) {
        throw new UnsupportedOperationException();
    }

    static void launchOnJvm(int count, IntConsumer body) {
        Residency.yieldToHost();
        Counters.JVM_LAUNCHES.increment();
        OrderedExecutor.run(0, count, body);
    }

    private static boolean call(Settings device, int count, IntConsumer body, int mode) {
        int card = switch (device.device()) {
            case PTX -> device.card();
            case HSAIL -> Native.OKRA;
            case CPU, JVM -> Native.NO_CARD;
        };
        if (card < 0) {
            Residency.yieldToHost();
        }
        KernelCache cache = KernelCache.of(body);
        try {
            return Native.forEach(cache.handle(), card, count, body, mode, device.dumpDirectory());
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
