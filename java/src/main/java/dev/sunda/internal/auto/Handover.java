package dev.sunda.internal.auto;

import dev.sunda.internal.launch.Job;
import dev.sunda.internal.launch.Launcher;
import dev.sunda.internal.launch.Movable;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.report.Counters;
import dev.sunda.internal.threads.OrderedExecutor;
import java.util.function.IntConsumer;

/**
 * One launch under {@code auto} that starts on the JVM, and may end on a device. Each range of it ends before the
 * next begins, so the first exception is that of the lowest index.
 */
final class Handover implements Movable.Mover {
    /** On the calling thread, the clock is read after chunks that grow by this factor. */
    private static final int GROWTH = 8;

    /** A launch is moved only if it has run for the first of these, and the JVM would still need the second. */
    private static final long SETTLING_NANOS = 2_000_000, WORTH_MOVING_NANOS = 20_000_000;

    /** The device is timed on one part in this many of the rest, and the JVM for this long on either side of that. */
    private static final int SAMPLE_SHARE = 16, SAMPLE_NANOS = 2_000_000;

    /** A sample with fewer parts leaves lanes or cores idle, and tells nothing. */
    private static final int SMALLEST_SAMPLE = 16 * Runtime.getRuntime().availableProcessors();

    /** A device that has won its sample may take so many times the JVM's estimate, since later items may be dearer. */
    private static final int UNEVENNESS = 4;

    /** A trial of the JVM is cut short once it has lost, if the leader takes this long. */
    private static final long WORTH_CUTTING_NANOS = 1_000_000;

    private final Auto auto;
    private final Job job;
    private final Settings settings;
    private final Policy policy;
    private final Route route;
    private final long start;

    private int count, next;
    private IntConsumer onJvm;
    private Movable.OnDevice onDevice;
    private boolean hasSettled;

    /** When the first chunk ended, which may have loaded classes and started threads. */
    private volatile long watchedSince;

    Handover(Auto auto, Job job, Settings settings, Policy policy, Route route, long start) {
        this.auto = auto;
        this.job = job;
        this.settings = settings;
        this.policy = policy;
        this.route = route;
        this.start = start;
    }

    /** Whether it has told the selector what it found, so that its own time means nothing. */
    boolean hasSettled() {
        return hasSettled;
    }

    @Override
    public void run(int count, IntConsumer onJvm, Movable.OnDevice onDevice) {
        this.count = count;
        this.onJvm = onJvm;
        this.onDevice = onDevice;
        DeviceSelector selector = policy.selector(job.items());
        Launcher.startOnJvm(() -> {
            if (route == Route.ALONE) {
                runAlone(Double.isNaN(selector.cost(route)) ? 1 : count / (2 * GROWTH) + 1);
            }
            if (next < count) {
                runOnPool(selector);
            }
        });
    }

    @Override
    public boolean expectsSmallLaunch() {
        return route == Route.ALONE && policy.selector(job.items()).isSmallLaunch(job.items());
    }

    private void runAlone(long chunkSize) {
        try {
            do {
                int from = next;
                next = (int) Math.min(count, from + chunkSize);
                auto.run(from, next, onJvm);
                chunkSize *= GROWTH;
            } while (next < count && System.nanoTime() - start < Route.ALONE.longest() / 2);
        } finally {
            Counters.JVM_ITEMS.add(next);
        }
    }

    private void runOnPool(DeviceSelector selector) {
        Route leader = selector.leader();
        double leadersNanos = policy.launchNanos(job.items());
        if (leader.isCompiled() && leadersNanos >= WORTH_CUTTING_NANOS && selector.next() == route) {
            runOnJvmUntil(start + (long) leadersNanos);
            runOn(Auto.limit(settings, policy, leader, leadersNanos, leader), count);
        } else if (!selector.isTried(Route.CPU) && policy.stage() != Policy.Stage.REFUSED) {
            next = OrderedExecutor.run(next, count, onJvm, auto, this::isTimeToMove);
            if (next < count) {
                move(selector);
            }
        } else {
            finishOnJvm();
        }
    }

    private boolean isTimeToMove(int claimed, long now) {
        if (watchedSince == 0) {
            watchedSince = now;
        }
        long elapsed = now - watchedSince;
        auto.compileIfEarned(job, policy, settings, elapsed);
        return policy.stage() == Policy.Stage.COMPILED
                && elapsed >= SETTLING_NANOS
                && (double) (now - start) / claimed * (count - claimed) >= WORTH_MOVING_NANOS;
    }

    /** Items may differ in cost along the range, so the JVM wins only if it is faster on both sides of the device. */
    private void move(DeviceSelector selector) {
        long began = System.nanoTime();
        int reached = next;
        double restNanos = (double) (began - start) / reached * (count - reached);
        boolean isDeviceFaster = true, isSampled = (count - next) / SAMPLE_SHARE >= SMALLEST_SAMPLE;
        if (isSampled) {
            double before = sampleJvm(), device = sampleDevice(restNanos);
            isDeviceFaster = device < before || device < sampleJvm();
        }
        hasSettled = true;
        if (isDeviceFaster) {
            // A sample may have been left to the JVM, or flatter the device, so that must still win a whole trial.
            selector.nominate(Route.CPU, Route.POOL, restNanos / (count - reached) * count / job.items());
            runOn(Auto.limit(settings, policy, Route.CPU, (isSampled ? UNEVENNESS : 1) * restNanos, Route.POOL), count);
        } else {
            selector.settle(Route.POOL, Route.CPU, System.nanoTime() - began);
            finishOnJvm();
        }
    }

    /** Nanoseconds for a part, which is not finite if none is left. */
    private double sampleJvm() {
        int from = next;
        long began = System.nanoTime();
        runOnJvmUntil(began + SAMPLE_NANOS);
        return (double) (System.nanoTime() - began) / (next - from);
    }

    /** It gets more than its share of the JVM's time for the rest, since it may copy objects for all the items. */
    private double sampleDevice(double restNanos) {
        int from = next;
        long began = System.nanoTime() - Counters.compileNanos();
        runOn(Auto.limit(settings, policy, Route.CPU, restNanos / 2, Route.POOL), from + (count - from) / SAMPLE_SHARE);
        return (double) (System.nanoTime() - Counters.compileNanos() - began) / (next - from);
    }

    private void runOnJvmUntil(long deadline) {
        next = OrderedExecutor.run(next, count, onJvm, auto, (claimed, now) -> now - deadline >= 0);
    }

    private void finishOnJvm() {
        next = OrderedExecutor.run(next, count, onJvm, auto, null);
    }

    private void runOn(Settings device, int to) {
        if (next < to) {
            onDevice.runOn(device, next, to);
            next = to;
        }
    }
}
