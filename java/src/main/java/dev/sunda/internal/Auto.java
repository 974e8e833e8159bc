package dev.sunda.internal;

import dev.sunda.OffloadException;
import java.util.function.IntConsumer;

/** Runs the jobs of one body where its {@link Policy} says, times them, and starts what they have earned. */
final class Auto implements ItemLoop {
    private static final PerBody<Auto> OF_BODIES = new PerBody<>() {
        @Override
        Auto create() {
            return new Auto();
        }
    };

    /** The first launch of a process loads classes and starts threads, and up to this much of it earns nothing. */
    private static final long STARTING_NANOS = 200_000_000;

    private static boolean hasLaunched;

    private final Policy movable = new Policy(Route.ALONE.bit() | Route.POOL.bit());
    private volatile Policy immovable, strict;
    private volatile ItemLoop loop = ItemLoop.SHARED;

    /** Null until a launch has come from outside any static initialiser, so that the body's class is initialised. */
    private volatile ConfinedViews views;

    static Auto of(IntConsumer body) {
        return OF_BODIES.of(body);
    }

    /** Threads that race may each make a policy, which loses a few times and no more. */
    Policy policy(Job job, Settings settings) {
        if (settings.strict()) {
            return strict != null ? strict : (strict = new Policy(0));
        }
        if (job instanceof Movable) {
            return movable;
        }
        return immovable != null ? immovable : (immovable = new Policy(Route.POOL.bit()));
    }

    void run(Job job, Settings settings) {
        Confinement confinement = null;
        if (settings.strict()) {
            NativeLibrary.load(true);
        } else {
            confinement = confinementOf(Wrapper.subjectOf(job.body()));
        }
        if (confinement == null) {
            runTimed(job, settings);
        } else {
            confinement.run(() -> runTimed(job, settings));
        }
    }

    private Confinement confinementOf(Object subject) {
        if (views == null) {
            if (Confinement.isInInitializer()) {
                return Confinement.INITIALIZER;
            }
            views = ConfinedViews.of(subject.getClass());
        }
        return views.areIn(subject) ? Confinement.ARENA : null;
    }

    @Override
    public void run(int from, int to, IntConsumer body) {
        loop.run(from, to, body);
    }

    private void runTimed(Job job, Settings settings) {
        Policy policy = policy(job, settings);
        if (settings.dumpDirectory() != null && policy.stage() == Policy.Stage.UNEARNED) {
            compileIfEarned(job, policy, settings, Policy.FIRST_EARNING_NANOS);
        }
        int items = job.items();
        Contest contest = policy.contest(items);
        int open = Gpus.narrow(policy.openRoutes(items), contest.leader());
        Route route = contest.choose(open, policy.fallback());
        boolean isDeviceOnTrial = route.isCompiled() && route != contest.leader();
        long compileNanos = isDeviceOnTrial ? Counters.compileNanos() : 0, start = System.nanoTime();
        Handover handover = null;
        try {
            if (route.isCompiled()) {
                job.runOn(settings.on(route));
            } else if (job instanceof Movable parts) {
                handover = new Handover(this, job, settings, policy, route, start);
                parts.runOnJvm(handover);
            } else {
                job.runOnJvm();
            }
        } finally {
            // Launches that throw count too, or a body that always does would stay where it is for ever.
            long nanos = System.nanoTime() - start;
            // A launch on resident arrays copies nothing, so its time says little of others.
            if ((handover == null || !handover.hasSettled()) && !(route == Route.PTX && Residency.isActive())) {
                boolean hasCompiled = isDeviceOnTrial && Counters.compileNanos() != compileNanos;
                contest.record(route, items, nanos, hasCompiled, open);
            }
            policy.spend(hasLaunched ? nanos : nanos - STARTING_NANOS);
            if (!hasLaunched) {
                hasLaunched = true;
            }
            compileIfEarned(job, policy, settings, 0);
        }
        if (!Residency.isActive() && policy.claimGpuSearch(items)) {
            Background.start(() -> searchGpus(job, policy, settings));
        }
    }

    /** Any thread of a launch may call it. */
    void compileIfEarned(Job job, Policy policy, Settings settings, long runningNanos) {
        if (!policy.claimCompile(runningNanos, NativeLibrary.isLoaded())) {
            return;
        }
        // Only the thread that initialises a class can compile its code, and a dump must exist when the launch ends.
        if (Confinement.current() == Confinement.INITIALIZER || settings.dumpDirectory() != null) {
            compile(job, policy, settings);
        } else if (!Background.start(() -> compile(job, policy, settings))) {
            policy.endCompile(false);
        }
    }

    private void compile(Job job, Policy policy, Settings settings) {
        boolean isCompiled = false;
        try {
            if (loop == ItemLoop.SHARED) {
                loop = ItemLoop.copyOf(job.loop());
            }
            // A refusal is logged only on the second try, lest its cause be that the JVM is going away.
            isCompiled = !Background.isJvmExiting()
                    && NativeLibrary.load(false)
                    && (job.prepare(settings.optional(DeviceKind.CPU))
                            || !Background.isJvmExiting() && job.prepare(settings.on(Route.CPU)));
        } catch (RuntimeException | VirtualMachineError | LinkageError failure) {
            if (NativeLibrary.isLoaded() && !Background.isJvmExiting()) {
                Native.warn("a lambda runs on the JVM, because compiling it threw " + failure);
            }
        } finally {
            policy.endCompile(isCompiled);
        }
    }

    private static void searchGpus(Job job, Policy policy, Settings settings) {
        try {
            Gpus.search(job, policy, settings);
        } catch (OffloadException | OutOfMemoryError failure) {
            // Nobody asked for a GPU, and the job runs well without one.
        }
    }
}
