package dev.sunda.internal.agent;

import dev.sunda.internal.StreamJobs;
import java.lang.reflect.AccessibleObject;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Sees every parallel stream, offers those that it knows to Sunda, and has the JDK run the rest. */
final class Dispatcher implements BiFunction<Object[], Supplier<Object>, Object> {
    private record Known(Loops loops, Totals totals) {}

    private final Probe probe;

    /** It has nulls if the JDK is not as expected. */
    private volatile Known known;

    /** The bridge calls this, and gives its right to open the JDK's fields. */
    Dispatcher(Consumer<AccessibleObject> opener) {
        probe = new Probe(opener);
    }

    @Override
    public Object apply(Object[] parts, Supplier<Object> byJdk) {
        Evaluation stream = new Evaluation(parts, byJdk);
        Known kinds = known;
        if (kinds == null) {
            if (Thread.holdsLock(this)) {
                return probe.capture(stream);
            }
            kinds = learn();
        }
        boolean mayOffer = kinds.loops != null && !isInAPoolOfItsOwn() && StreamJobs.mayRun();
        return mayOffer && (kinds.loops.offer(stream) || kinds.totals.offer(stream)) ? stream.result : byJdk.get();
    }

    /** A program does that to choose the threads, or to limit them. */
    private static boolean isInAPoolOfItsOwn() {
        return ForkJoinTask.inForkJoinPool() && ForkJoinTask.getPool() != ForkJoinPool.commonPool();
    }

    private synchronized Known learn() {
        if (known == null) {
            try {
                Stages stages = new Stages(probe);
                known = new Known(new Loops(probe, stages), new Totals(probe, stages));
            } catch (RuntimeException | LinkageError cause) {
                known = new Known(null, null);
                Agent.reportUnknownJdk(cause);
            }
        }
        return known;
    }
}
