package dev.sunda.internal.auto;

import dev.sunda.internal.Native;
import dev.sunda.internal.device.DeviceKind;
import dev.sunda.internal.device.Residency;
import dev.sunda.internal.heap.Allowance;
import dev.sunda.internal.launch.Job;
import dev.sunda.internal.launch.KernelCache;
import dev.sunda.internal.launch.Movable;
import dev.sunda.internal.launch.PerBody;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.launch.Unasked;
import dev.sunda.internal.launch.Wrapper;
import dev.sunda.internal.loader.Marks;
import dev.sunda.internal.loader.NativeLibrary;
import dev.sunda.internal.report.Report;
import dev.sunda.internal.threads.Background;
import dev.sunda.internal.threads.Confinement;
import dev.sunda.internal.threads.ItemLoop;
import java.util.concurrent.ForkJoinPool;
import java.util.function.IntConsumer;

/** Runs the jobs of one body where its {@link Policy} says, times them, and starts what they have earned. */
public final class Auto implements ItemLoop {
    private static final PerBody<Auto> OF_BODIES = new PerBody<>() {
        @Override
        protected Auto create() {
            return new Auto();
        }
    };

    /** The first launch of a process loads classes and starts threads, and up to this much of it earns nothing. */
    private static final long STARTING_NANOS = 200_000_000;

    /** A trial may take this much longer than the leader, so that one hiccup does not end a short one. */
    private static final long GRACE_NANOS = 1_000_000;

    /** A launch that has run for this long will most likely outlast its compilation. */
    private static final long LONG_LAUNCH_NANOS = 500_000_000;

    /** A shorter stream loses little by waiting for its next run to move. */
    private static final long LONG_STREAM_NANOS = 20_000_000;

    /** A lambda of the agent's has gained if a device is faster by this factor. */
    private static final double CLEAR_GAIN = 1.25;

    private static boolean hasLaunched;

    private final Tuner.OfBody tuner = new Tuner.OfBody();
    private final Policy movable = new Policy(Route.ALONE.bit() | Route.POOL.bit(), tuner, Price.ASKED);
    private final ScopeAdvice advice = Report.IS_WANTED ? new ScopeAdvice() : null;
    private volatile Policy immovable, ofSections, strict;
    private volatile ItemLoop loop = ItemLoop.SHARED;
    private volatile boolean hasKernel, hasGained;
    private volatile long compileNanos;

    public static Auto of(IntConsumer body) {
        return OF_BODIES.of(body);
    }

    /**
     * Whether a stream that is about to run on the JVM may take so long that it should be able to move as it runs. It
     * should not if that is the JVM's turn in a fair comparison.
     */
    public boolean mayLastLong(Job job, Settings settings, boolean isRefused) {
        Policy policy = policy(job, settings);
        boolean isCompared = policy.stage() == Policy.Stage.COMPILED && policy.selector(job.items()).isTried(Route.CPU);
        boolean isShort = policy.launchNanos(job.items()) < LONG_STREAM_NANOS;
        return !settings.strict() && (isRefused || !isCompared) && !isShort;
    }

    /** Threads that race may each make a policy, which loses a few times and no more. */
    Policy policy(Job job, Settings settings) {
        if (settings.strict()) {
            return strict != null ? strict : (strict = new Policy(0, tuner, Price.ASKED));
        }
        if (job instanceof Movable) {
            return movable;
        }
        if (isSection(job)) {
            return ofSections != null ? ofSections : (ofSections = immovableFor(job));
        }
        return immovable != null ? immovable : (immovable = immovableFor(job));
    }

    private Policy immovableFor(Job job) {
        Price price = !(job instanceof Unasked) ? Price.ASKED
                : Gains.isProven(Wrapper.subjectOf(job.body())) ? Price.PROVEN
                : Marks.wasProgramMarked() ? Price.RECALLED : Price.UNASKED;
        return new Policy(Route.POOL.bit(), tuner, price);
    }

    private static boolean isSection(Job job) {
        return job instanceof Unasked unasked && unasked.isSection();
    }

    @Override
    public void run(int from, int to, IntConsumer body) {
        loop.run(from, to, body);
    }

    public void run(Job job, Settings settings) {
        if (settings.strict()) {
            NativeLibrary.load(true);
        }
        Policy policy = policy(job, settings);
        if (settings.dumpDirectory() != null && policy.stage() == Policy.Stage.UNEARNED) {
            compileIfEarned(job, policy, settings, Price.RECALLED.first());
        }
        int items = job.items();
        DeviceSelector selector = policy.selector(items);
        int open = Gpus.narrow(policy.openRoutes(items));
        Route route = selector.choose(open, policy.fallback());
        boolean isDeviceOnTrial = route.isCompiled() && route != selector.leader();
        long[] before = isDeviceOnTrial ? Native.counters() : null;
        boolean isFirst = Double.isNaN(selector.cost(selector.leader()));
        if (Report.IS_WANTED) {
            long weight = policy.stage() == Policy.Stage.UNEARNED ? 0 : selector.totalNanos();
            Report.ofBody(job.body()).ifPresent(line -> line.explain(weight, () -> Choice.verdict(policy)));
        }
        long start = System.nanoTime();
        Handover handover = null;
        try {
            if (route.isCompiled()) {
                job.runOn(limit(settings, policy, route, policy.launchNanos(items), selector.leader()));
            } else if (job instanceof Movable parts) {
                handover = new Handover(this, job, settings, policy, route, start);
                parts.runOnJvm(handover);
            } else {
                job.runOnJvm();
            }
        } finally {
            // Launches that throw count too, or a body that always does would stay where it is for ever.
            long nanos = System.nanoTime() - start;
            if (isDeviceOnTrial) {
                recordTrial(policy, route, items, nanos, before, open);
            } else if (handover == null || !handover.hasSettled()) {
                // The kernel may have come meanwhile.
                selector.record(route, items, nanos, false, Gpus.narrow(policy.openRoutes(items)));
            }
            if (job instanceof Unasked) {
                noteUnasked(job, policy, selector, isFirst, nanos);
            } else {
                policy.spend(hasLaunched ? nanos : nanos - STARTING_NANOS);
            }
            if (!hasLaunched) {
                hasLaunched = true;
            }
            compileIfEarned(job, policy, settings, 0);
        }
        if (Report.IS_WANTED && Residency.isActive() && !isSection(job)) {
            advice.note(job, policy, settings, System.nanoTime() - start);
        }
        if (!isSection(job) && policy.claimGpuSearch(items)) {
            // A failure is not reported: nobody asked for a GPU, and the job runs well without one.
            Background.start(() -> Gpus.search(job, policy, settings));
        }
    }

    /** The first whole stream of a size earns nothing, since its sections have, and there may be no second. */
    private void noteUnasked(Job job, Policy policy, DeviceSelector selector, boolean isFirst, long nanos) {
        policy.spend(isSection(job) ? nanos : isFirst ? 0 : nanos * (ForkJoinPool.getCommonPoolParallelism() + 1));
        Route leader = selector.leader();
        if (leader.isCompiled() && CLEAR_GAIN * selector.cost(leader) < selector.cost(Route.POOL)) {
            hasGained = true;
            Gains.note(Wrapper.subjectOf(job.body()), true);
        } else if (!hasGained && selector.cost(Route.CPU) > selector.cost(leader) && !tuner.isUnfinished()) {
            Gains.note(Wrapper.subjectOf(job.body()), false);
        }
    }

    /** @param before the library's counters when the launch began */
    private static void recordTrial(Policy policy, Route route, int items, long nanos, long[] before, int open) {
        long[] after = Native.counters();
        long compiled = after[Native.COMPILE_NANOS] - before[Native.COMPILE_NANOS];
        long vetted = after[Native.VETTING_NANOS] - before[Native.VETTING_NANOS];
        // A time that is longer than the launch was another thread's. A leader would not be vetted.
        long own = vetted < nanos ? nanos - vetted : nanos;
        // A trial that would have lost even without its compilations is not worth another launch.
        boolean hasCompiled = compiled > 0 && compiled < own && !(own - compiled > policy.launchNanos(items));
        policy.selector(items).record(route, items, own, hasCompiled, open);
    }

    /**
     * The settings for a device's launch. It waits for a compilation only if its own items would take as long, and a
     * trial ends once it has lost.
     *
     * @param leadersNanos what the leader would take for the same items, or NaN if that is not known
     */
    static Settings limit(Settings settings, Policy policy, Route route, double leadersNanos, Route leader) {
        Settings device = settings.on(route.device());
        if (settings.strict() || mustCompileHere(settings)) {
            return device;
        }
        long compileNanos = policy.compileNanos();
        boolean mayCompile = leadersNanos >= compileNanos;
        device = device.forAuto(mayCompile, leader.isCompiled());
        return route == leader
                ? device
                : device.within((long) leadersNanos + (mayCompile ? compileNanos : 0) + GRACE_NANOS);
    }

    /** Only the thread that initialises a class can compile its code, and a dump must exist when the launch ends. */
    private static boolean mustCompileHere(Settings settings) {
        return Confinement.current() == Confinement.INITIALIZER || settings.dumpDirectory() != null;
    }

    /** Whether the job would be compiled if it ended now. */
    public boolean hasEarned(Job job, Settings settings) {
        Policy policy = policy(job, settings);
        return policy.hasEarned(policy.stage(), creditOf(job, policy), NativeLibrary.isLoaded());
    }

    /** What counts beside the time that the policy has seen. A stream's sections have the same kernel as the whole. */
    private long creditOf(Job job, Policy policy) {
        if (job instanceof Unasked unasked) {
            return hasKernel && policy.stage() == Policy.Stage.UNEARNED ? Price.UNASKED.later() : unasked.unseenNanos();
        }
        return 0;
    }

    /** Any thread of a launch may call it. */
    void compileIfEarned(Job job, Policy policy, Settings settings, long runningNanos) {
        long earned = runningNanos + creditOf(job, policy);
        if (!policy.hasEarned(policy.stage(), earned, NativeLibrary.isLoaded())
                || job instanceof Unasked unasked && !unasked.canPrepare()) {
            return;
        }
        // The background thread keeps the job's data alive, which the program may by then have replaced with as much.
        boolean mayOutlive = Allowance.couldDouble() || runningNanos >= LONG_LAUNCH_NANOS;
        boolean isHere = mustCompileHere(settings) || !mayOutlive;
        if (!mayOutlive && runningNanos > 0 && !mustCompileHere(settings)
                || !policy.claimCompile(earned, NativeLibrary.isLoaded())) {
            return;
        }
        if (isHere) {
            compile(job, policy, settings);
        } else if (!Background.start(() -> compile(job, policy, settings))) {
            policy.endCompile(false);
        }
    }

    private void compile(Job job, Policy policy, Settings settings) {
        boolean isCompiled = false;
        try {
            if (loop == ItemLoop.SHARED && job instanceof Movable) {
                loop = ItemLoop.copyOf(job.loop());
            }
            if (!Background.isJvmExiting() && NativeLibrary.load(false)) {
                long start = System.nanoTime();
                boolean needsLanes = policy.needsLanes() && !hasKernel && settings.dumpDirectory() == null;
                Settings wanted = needsLanes ? settings.onlyWithLanes() : settings;
                // A refusal is logged only on the second try, lest its cause be that the JVM is going away.
                isCompiled = job.prepare(wanted.optional(DeviceKind.CPU))
                        || !Background.isJvmExiting() && job.prepare(wanted.on(DeviceKind.CPU));
                compileNanos = Math.max(compileNanos, System.nanoTime() - start);
                policy.noteCompileTime(compileNanos);
                hasKernel |= isCompiled;
                // The program may end before a trial, and its next run can then have one at once.
                if (isCompiled && needsLanes) {
                    Gains.note(Wrapper.subjectOf(job.body()), true);
                }
                tuner.kernels = KernelCache.of(job.body());
            }
        } catch (RuntimeException | VirtualMachineError | LinkageError failure) {
            if (NativeLibrary.isLoaded() && !Background.isJvmExiting()) {
                Native.warn("a lambda runs on the JVM, because compiling it threw " + failure);
            }
        } finally {
            policy.endCompile(isCompiled);
        }
    }
}
