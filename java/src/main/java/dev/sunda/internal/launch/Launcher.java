package dev.sunda.internal.launch;

import dev.sunda.IntBiConsumer;
import dev.sunda.IntTriConsumer;
import dev.sunda.OffloadException;
import dev.sunda.internal.Native;
import dev.sunda.internal.auto.Auto;
import dev.sunda.internal.auto.Debugger;
import dev.sunda.internal.auto.Gpus;
import dev.sunda.internal.device.DeviceKind;
import dev.sunda.internal.device.GpuDriver;
import dev.sunda.internal.device.Residency;
import dev.sunda.internal.loader.NativeLibrary;
import dev.sunda.internal.report.Counters;
import dev.sunda.internal.report.Events;
import dev.sunda.internal.report.Flight;
import dev.sunda.internal.report.Report;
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
    public static void forEach(Object[] items, Consumer<?> body) {
        forEach(items.length, eachOf(items, body));
    }

    /** The body of such a launch. */
    @SuppressWarnings("unchecked")
    public static IntConsumer eachOf(Object[] items, Consumer<?> body) {
        return new EachElement(items, (Consumer<Object>) body);
    }

    /** Each method of this name has a namesake in {@link NestedLoops}. */
    public static void forEach(int count, IntConsumer body) {
        run(new Loop(count, body));
    }

    public static void forEach(int width, int height, IntBiConsumer body) {
        forEach(Grids.cells(width, height), new Grids.Plane(width, body));
    }

    public static void forEach(int width, int height, int depth, IntTriConsumer body) {
        forEach(Grids.cells(width, height, depth), new Grids.Space(width, height, body));
    }

    /** An empty job runs nothing, but the settings are still checked. */
    public static void run(Job job) {
        Settings settings = Settings.current();
        if (job.items() <= 0) {
            return;
        }
        if (Report.IS_WANTED) {
            Report.of(Wrapper.subjectOf(job.body()), "lambda").time(job.items(), () -> run(job, settings));
        } else {
            run(job, settings);
        }
    }

    /** Runs a job that is not empty, and whose caller times it for the report. */
    public static void run(Job job, Settings settings) {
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
                && !Residency.isActive() && !Flight.isRecording() && !Report.IS_WANTED;
    }

    private static void send(Job job, Settings settings) {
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
        DeviceKind kind = settings.kind();
        boolean isOpen =
                kind == DeviceKind.CPU ? NativeLibrary.load(settings.strict()) : kind.isGpu() && openGpu(settings);
        if (Report.IS_WANTED) {
            String reason = kind + (isOpen || kind == DeviceKind.JVM ? " is the device named" : " is not initialised");
            Report.ofBody(job.body()).ifPresent(line -> line.explain(Long.MAX_VALUE, () -> reason));
        }
        if (isOpen) {
            job.runOn(settings);
        } else {
            job.runOnJvm();
        }
    }

    /** Runs items {@code from} to {@code to - 1}, at least one, on an open device, or on the JVM if that refuses. */
    public static void launch(Settings device, int from, int to, IntConsumer body) {
        if (!offer(Mode.RUN, device, from, to, body)) {
            launchOnJvmInstead(device, from, to, body);
        }
    }

    private static void launchOnJvmInstead(Settings device, int from, int to, IntConsumer body) {
        device.jobScope().vacate();
        launchOnJvm(from, to, body);
    }

    /** See {@link Native#bytesToMove}. */
    public static long bytesToMove(Settings settings, int count, IntConsumer body) {
        KernelCache cache = KernelCache.of(body);
        long bytes = Native.bytesToMove(cache.handle(), count, body, settings.bits());
        Reference.reachabilityFence(cache);
        return bytes;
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

    /**
     * Gives an open device items {@code from} to {@code to - 1}, at least one. Returns false if it refuses the body,
     * and then no item has run, unless the mode is {@link Mode#RUN_TENTATIVE}.
     */
    public static boolean offer(Mode mode, Settings device, int from, int to, IntConsumer body) {
        if (device.isAuto() && Debugger.IS_ATTACHED) {
            return false;
        }
        long items = body instanceof Wrapper wrapper ? wrapper.itemsIn(from, to) : to - from;
        int id = device.nativeId(), outcome = Native.TAKEN;
        int bits = mode.bitsUnder(device) | (items == 0 ? Native.UNCOUNTED : 0);
        boolean isLaunch = mode.runsItems();
        KernelCache cache = KernelCache.of(body);
        Flight.informLibrary();
        // Only a GPU that the user has named may leave Java's arrays out of date.
        boolean mayKeepArrays = device.kind().has(GpuDriver.OWN_MEMORY) && !device.isAuto();
        boolean hasYielded = isLaunch && !mayKeepArrays && Residency.yieldToHost();
        try {
            int cores = ThreadPlacement.cores(), virtual = VirtualThreads.isCurrent() ? Native.VIRTUAL : 0;
            String dump = device.dumpDirectory();
            long scope = device.jobScope().handle();
            outcome = Native.forEach(
                    cache.handle(), id, cores, from, to, body, bits | virtual, device.nanosLeft(), scope, dump);
            if ((outcome & Native.MAY_BLOCK) != 0) {
                boolean isOneItem = to - from == 1 && !device.strict();
                outcome = VirtualThreads.launch((outcome & Native.CONFINED) != 0 || isOneItem, device.strict(),
                        () -> Native.forEach(
                                cache.handle(), id, cores, from, to, body, bits, device.nanosLeft(), scope, dump),
                        (bits & Native.LEAVES_ITEMS) != 0
                                ? () -> {}
                                : () -> launchOnJvmInstead(device, from, to, body));
            }
            if ((outcome & Native.UNREADY) != 0) {
                cache.compileInBackground(() -> offer(mode.compileOnly(), device.forBackground(), from, to, body));
            }
            return (outcome & Native.TAKEN) != 0;
        } catch (OffloadException failure) {
            outcome |= device.isAuto() && device.kind().isGpu() ? Native.GPU_FAILED : 0;
            throw failure;
        } finally {
            Residency.endYield(hasYielded);
            if ((outcome & Native.GPU_FAILED) != 0) {
                Gpus.retire(device.kind());
            }
            if (isLaunch && (outcome & Native.TAKEN) != 0) {
                Flight.ranOn(device.kind());
            }
            if (Report.IS_WANTED) {
                long share = (outcome & Native.TAKEN) != 0 ? outcome >> Native.SHARE_SHIFT : 0;
                long taken = Math.round((double) items * share / Native.WHOLE_SHARE);
                Report.ofBody(body).ifPresent(line -> line.noteOffer(cache, device.kind(), taken));
            }
            Reference.reachabilityFence(cache);
        }
    }

    /** A launch after teardown is the program's mistake, so it throws in any mode. */
    private static boolean openGpu(Settings settings) {
        GpuDriver driver = settings.kind().driver();
        Optional<String> absence = driver.open(settings.gpuIndex());
        if (absence.isPresent()) {
            String message = "the " + settings.kind() + " device is not initialised: " + absence.get();
            reportAbsent(message, settings.strict() || driver.isShutDown());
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
