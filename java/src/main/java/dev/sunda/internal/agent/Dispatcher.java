package dev.sunda.internal.agent;

import dev.sunda.internal.stream.StreamJob;
import java.lang.reflect.AccessibleObject;
import java.util.Spliterator;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.function.BiFunction;
import java.util.function.Consumer;

/** Sees every parallel stream, offers those that it knows to Sunda, and has the JDK run the rest. */
final class Dispatcher implements BiFunction<Object[], BiFunction<Object, Spliterator<?>, Object>, Object> {
    /** A common pool without workers leaves every item to the caller, so no two of them race. */
    private static final boolean HAS_ONE_THREAD =
            Integer.getInteger("java.util.concurrent.ForkJoinPool.common.parallelism", 1) <= 0;

    private final Probe probe;

    /** Each is learnt when a stream first needs it, which takes tens of milliseconds. */
    private volatile Stages stages;
    private volatile Loops loops;
    private volatile Totals totals;

    private volatile Thread learner;
    private volatile boolean isJdkUnknown;

    /** The bridge calls this, and gives its right to open the JDK's fields. */
    Dispatcher(Consumer<AccessibleObject> opener) {
        probe = new Probe(opener);
    }

    @Override
    public Object apply(Object[] parts, BiFunction<Object, Spliterator<?>, Object> byJdk) {
        Evaluation stream = new Evaluation(parts, byJdk);
        boolean mayOffer = !isJdkUnknown && !HAS_ONE_THREAD && !isInAPoolOfItsOwn() && StreamJob.mayRun();
        if (learner == Thread.currentThread()) {
            probe.capture(stream);
        } else if (!mayOffer || !offer(stream)) {
            stream.run();
        }
        return stream.result;
    }

    /** A program does that to choose the threads, or to limit them. */
    private static boolean isInAPoolOfItsOwn() {
        return ForkJoinTask.inForkJoinPool() && ForkJoinTask.getPool() != ForkJoinPool.commonPool();
    }

    /** Returns whether the stream has run, by whichever means. */
    private boolean offer(Evaluation stream) {
        if (stages == null && !learn(Stages.class)) {
            return false;
        }
        if (stages.isSource(stream.lastStage)) {
            return (loops != null || learn(Loops.class)) && loops.offer(stream);
        }
        return stages.isMappedRange(stream) && (totals != null || learn(Totals.class)) && totals.offer(stream);
    }

    private synchronized boolean learn(Class<?> wanted) {
        if (isJdkUnknown) {
            return false;
        }
        learner = Thread.currentThread();
        try {
            if (stages == null) stages = new Stages(probe);
            if (wanted == Loops.class && loops == null) loops = new Loops(probe, stages);
            if (wanted == Totals.class && totals == null) totals = new Totals(probe, stages);
        } catch (RuntimeException | LinkageError cause) {
            isJdkUnknown = true;
            Agent.reportUnknownJdk(cause);
        } finally {
            learner = null;
        }
        return !isJdkUnknown;
    }
}
