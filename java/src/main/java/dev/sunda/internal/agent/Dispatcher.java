package dev.sunda.internal.agent;

import dev.sunda.internal.launch.ThreadPlacement;
import dev.sunda.internal.loader.Marks;
import dev.sunda.internal.stream.Sections;
import java.lang.reflect.AccessibleObject;
import java.util.Spliterator;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Sees every parallel stream. Until they have run for long enough to pay for more, it only times them, with few classes
 * and no lambda. From then on it gives them to {@link Pipelines}.
 */
final class Dispatcher implements BiFunction<Object[], Function<Spliterator<?>, Object>, Object> {
    /**
     * Loading Sunda and examining a lambda takes about 150 ms of one core, which is a twentieth of this. It is the time
     * of all threads together, with what the running stream is expected still to take.
     */
    private static final long PAID_NANOS = 3_000_000_000L;

    /** After so long it asks whether the program has paid in an earlier run. */
    private static final long RECALLING_NANOS = 20_000_000;

    /** A shorter stream would end before it could move, so it is timed as a whole. */
    private static final int FEWEST_TO_MOVE = 512;

    /** A short stream is brief if it takes less than this. While most are, one in so many is looked at. */
    private static final int BRIEF_NANOS = 10_000, LOOKED_AT_EVERY = 17;

    /** Each brief stream adds 1 to {@link #brevity}, up to the first of these, and any other takes the second off. */
    private static final int MOST_BREVITY = 1000, LONG_WEIGHT = 4;

    /** The lowest bits of the clock may never change. */
    private static final int CLOCK_BITS = 6;

    private final Consumer<AccessibleObject> opener;
    private final boolean mayReport = System.getProperty("sunda.report") != null;
    private volatile Pipelines pipelines;
    private volatile boolean isPaid, hasRecalled;

    /** Threads may race for these. */
    private long spentNanos;
    private int brevity;
    private boolean wasAskedFor;

    /** The bridge calls this, and gives its right to open the JDK's fields. */
    Dispatcher(Consumer<AccessibleObject> opener) {
        this.opener = opener;
    }

    @Override
    public Object apply(Object[] parts, Function<Spliterator<?>, Object> byJdk) {
        Evaluation stream = new Evaluation(parts, byJdk);
        Pipelines known = pipelines;
        if (known != null && known.takesSample(stream)) {
            return stream.result;
        }
        if (mayReport) {
            pipelines().runAndReport(stream, this);
        } else if (!stream.mayStopEarly && stream.source.getClass().getClassLoader() == null
                && stream.source.estimateSize() < FEWEST_TO_MOVE) {
            runShort(stream);
        } else {
            run(stream);
        }
        return stream.result;
    }

    /** To look at a brief stream takes as long as to run it. So while most short ones are brief, few are looked at. */
    private void runShort(Evaluation stream) {
        long start = System.nanoTime(), lot = (start >>> CLOCK_BITS) % LOOKED_AT_EVERY;
        boolean areBrief = brevity > MOST_BREVITY / 2;
        if (areBrief && lot != 0) {
            stream.run();
        } else {
            run(stream);
        }
        // A device may be what makes them brief, so only the JDK's times count from then on.
        if (areBrief ? lot == 1 : !wasAskedFor) {
            int change = System.nanoTime() - start < BRIEF_NANOS ? 1 : -LONG_WEIGHT;
            brevity = Math.max(0, Math.min(MOST_BREVITY, brevity + change));
        }
    }

    void run(Evaluation stream) {
        boolean isAskedFor;
        try {
            isAskedFor = isAskedFor();
        } catch (SecurityException barred) {
            stream.run();
            return;
        }
        if (isAskedFor != wasAskedFor) {
            wasAskedFor = isAskedFor;
            brevity = 0;
        }
        if (isAskedFor || isPaid) {
            pipelines().run(stream);
        } else if (stream.hasSections()) {
            time(stream);
        } else {
            stream.run();
        }
    }

    private void time(Evaluation stream) {
        long size = stream.source.estimateSize(), start = System.nanoTime(), counted = 0;
        if (size < FEWEST_TO_MOVE) {
            stream.run();
        } else {
            Traversal traversal = new Traversal(stream, this);
            traversal.run();
            counted = traversal.countedNanos();
        }
        if (counted == 0) {
            ForkJoinPool pool = ForkJoinTask.getPool();
            int threads = pool == null ? ForkJoinPool.getCommonPoolParallelism() + 1 : pool.getParallelism();
            spend((System.nanoTime() - start) * Math.min(size, threads), 0);
        }
    }

    private static boolean isAskedFor() {
        String device = ThreadPlacement.deviceOr(System.getProperty("sunda.device", "")).strip();
        return !device.isEmpty() && !device.equalsIgnoreCase("auto")
                || !System.getProperty("sunda.strict", "false").strip().equalsIgnoreCase("false")
                || System.getProperty("sunda.dump") != null;
    }

    /** Counts time that the JDK has taken, and returns whether Sunda is paid for. Threads that race may lose some. */
    boolean spend(long nanos, long aheadNanos) {
        long spent = spentNanos += nanos;
        if (spent + aheadNanos >= PAID_NANOS) {
            isPaid = true;
        } else if (!hasRecalled && spent >= RECALLING_NANOS) {
            hasRecalled = true;
            if (Marks.takeProgram()) {
                isPaid = true;
            }
        }
        return isPaid;
    }

    /** For a stream that is running. Null if it stays with the JDK. */
    Sections sectionsOf(Evaluation stream) {
        return pipelines().sectionsOf(stream);
    }

    private Pipelines pipelines() {
        if (pipelines == null) {
            synchronized (opener) {
                if (pipelines == null) {
                    pipelines = new Pipelines(new Probe(opener));
                }
            }
        }
        return pipelines;
    }
}
