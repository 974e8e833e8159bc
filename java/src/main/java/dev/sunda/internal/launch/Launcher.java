package dev.sunda.internal.launch;

import dev.sunda.OffloadException;
import dev.sunda.internal.Native;
import dev.sunda.internal.auto.Auto;
import dev.sunda.internal.auto.Debugger;
import dev.sunda.internal.auto.Gpus;
import dev.sunda.internal.device.Cuda;
import dev.sunda.internal.device.DeviceKind;
import dev.sunda.internal.device.Okra;
import dev.sunda.internal.device.Residency;
import dev.sunda.internal.loader.NativeLibrary;
import dev.sunda.internal.report.Counters;
import dev.sunda.internal.report.Events;
import dev.sunda.internal.report.Flight;
import dev.sunda.internal.threads.Confinement;
import dev.sunda.internal.threads.OrderedExecutor;
import dev.sunda.internal.threads.VirtualThreads;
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
    public static void run(Job job) {
        Settings settings = Settings.current();
        if (job.items() <= 0) {
            return;
        }
        if (Flight.isRecording()) {
            Events.record(job, () -> send(job, settings));
        } else {
            send(job, settings);
        }
    }

    /** Whether the caller may run a job's items itself, as no setting, scope or recording asks for more. */
    public static boolean mayRunUnrouted() {
        Settings settings = Settings.current();
        return settings.isAuto() && !settings.strict() && settings.dumpDirectory() == null
                && !Residency.isActive() && !Flight.isRecording();
    }

    /** Runs a job, or the rest of one, that is not empty. */
    public static void send(Job job, Settings settings) {
        Confinement confinement = Confinement.of(job.body());
        if (confinement == null) {
            route(job, settings);
        } else {
            confinement.run(() -> route(job, settings));
        }
    }

    private static void route(Job job, Settings settings) {
        if (settings.isAuto()) {
            Auto.of(job.body()).run(job, settings);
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
    public static void launch(Settings device, int count, IntConsumer body) {
        launch(device, 0, count, body);
    }

    /** The same for items {@code from} to {@code to - 1}. */
    public static void launch(Settings device, int from, int to, IntConsumer body) {
        if (!offer(device, from, to, body)) {
            launchOnJvm(from, to, body);
        }
    }

    /** The same, but returns false, with no item run, if the device refuses. */
    public static boolean offer(Settings device, int from, int to, IntConsumer body) {
        return call(device, from, to, body, 0);
    }

    /**
     * Runs a body whose items may be repeated, on the device alone. Returns false, and neither logs nor throws, if the
     * body does not compile or any item leaves the device.
     */
    public static boolean attempt(Settings device, int count, IntConsumer body) {
        return attempt(device, 0, count, body);
    }

    /** The same for items {@code from} to {@code to - 1}. */
    public static boolean attempt(Settings device, int from, int to, IntConsumer body) {
        return call(device, from, to, body, Native.TENTATIVE);
    }

    /** Compiles a body for {@link #launch}, and runs no item. Returns whether the device takes it. */
    public static boolean prepare(Settings device, int count, IntConsumer body) {
        return call(device, 0, count, body, Native.PREPARE);
    }

    /** Compiles a body for {@link #attempt}, and runs no item. Returns whether the device takes it. */
    public static boolean prepareAttempt(Settings device, int count, IntConsumer body) {
        return call(device, 0, count, body, Native.PREPARE | Native.TENTATIVE);
    }

    /** The same, for a body that is of no use if it allocates. */
    public static boolean prepareHeapless(Settings device, int count, IntConsumer body) {
        return call(device, 0, count, body, Native.PREPARE | Native.TENTATIVE | Native.HEAPLESS);
    }

    /** See {@link Native#bytesToMove}. */
    public static long bytesToMove(Settings settings, int count, IntConsumer body) {
        KernelCache cache = KernelCache.of(body);
        try {
            return Native.bytesToMove(cache.handle(), count, body, settings.mode());
        } finally {
            Reference.reachabilityFence(cache);
        }
    }

    public static void launchOnJvm(int count, IntConsumer body) {
        launchOnJvm(0, count, body);
    }

    public static void launchOnJvm(int from, int to, IntConsumer body) {
        startOnJvm(() -> OrderedExecutor.run(from, to, body));
    }

    /** Runs work that counts as one launch on the JVM. */
    public static void startOnJvm(Runnable launch) {
        Residency.onHost(() -> {
            Counters.JVM_LAUNCHES.increment();
            Flight.ranOn(DeviceKind.JVM);
            launch.run();
        });
    }

    /** The device as {@link Native} names it. */
    public static int cardOf(Settings device) {
        return switch (device.device()) {
            case PTX -> device.card();
            case HSAIL -> Native.OKRA;
            case CPU, JVM -> Native.NO_CARD;
        };
    }

    /** A tentative call is never strict, since its caller has another way. */
    private static boolean call(Settings device, int from, int to, IntConsumer body, int mode) {
        if (device.isAuto() && Debugger.IS_ATTACHED) {
            return false;
        }
        int card = cardOf(device), outcome = Native.TAKEN;
        int bits = (mode & Native.TENTATIVE) != 0 ? mode | device.mode() & ~Native.STRICT : mode | device.mode();
        boolean isLaunch = (mode & Native.PREPARE) == 0;
        KernelCache cache = KernelCache.of(body);
        Flight.informLibrary();
        // Only a card that the user has named may leave Java's arrays out of date.
        boolean hasYielded = (card < 0 || device.isAuto()) && isLaunch && Residency.yieldToHost();
        try {
            int cores = ThreadPlacement.cores(), virtual = VirtualThreads.isCurrent() ? Native.VIRTUAL : 0;
            String dump = device.dumpDirectory();
            outcome = Native.forEach(
                    cache.handle(), card, cores, from, to, body, bits | virtual, device.nanosLeft(), dump);
            if ((outcome & Native.MAY_BLOCK) != 0) {
                boolean isOneItem = to - from == 1 && !device.strict();
                outcome = VirtualThreads.launch((outcome & Native.CONFINED) != 0 || isOneItem, device.strict(),
                        () -> Native.forEach(cache.handle(), card, cores, from, to, body, bits, device.nanosLeft(), dump),
                        () -> launchOnJvm(from, to, body));
            }
            if ((outcome & Native.UNREADY) != 0) {
                cache.compileInBackground(() -> call(device.unhurried(), from, to, body, mode | Native.PREPARE));
            }
            return (outcome & Native.TAKEN) != 0;
        } catch (OffloadException failure) {
            outcome |= device.isAuto() && card != Native.NO_CARD ? Native.GPU_FAILED : 0;
            throw failure;
        } finally {
            Residency.endYield(hasYielded);
            if ((outcome & Native.GPU_FAILED) != 0) {
                Gpus.retire(device.device());
            }
            if (isLaunch && (outcome & Native.TAKEN) != 0) {
                Flight.ranOn(device.device());
            }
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
