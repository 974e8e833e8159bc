package dev.sunda.internal.agent;

import dev.sunda.internal.launch.ThreadPlacement;
import dev.sunda.internal.loader.Marks;
import dev.sunda.internal.stream.Sections;
import java.lang.reflect.AccessibleObject;
import java.util.Spliterator;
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

    /** After so long it asks whether the program gained the last time that it ran. */
    private static final long RECALLING_NANOS = 20_000_000;

    /** The streams that are given to a device: none, those that have gained before, or all. */
    static final int NONE = 0, PROVEN = 1, ALL = 2;

    private final Consumer<AccessibleObject> opener;
    private final boolean mayReport = System.getProperty("sunda.report") != null;
    private volatile Pipelines pipelines;
    private volatile int interest;
    private long spentNanos;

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
        } else {
            run(stream);
        }
        return stream.result;
    }

    void run(Evaluation stream) {
        int now = interest;
        if (now == ALL || isAskedFor() || now == PROVEN && pipelines().isProven(stream)) {
            pipelines().run(stream);
        } else if (stream.hasSections()) {
            new Traversal(stream, this, now).run();
        } else {
            stream.run();
        }
    }

    private static boolean isAskedFor() {
        String device = ThreadPlacement.deviceOr(System.getProperty("sunda.device", "")).strip();
        return !device.isEmpty() && !device.equalsIgnoreCase("auto")
                || !System.getProperty("sunda.strict", "false").strip().equalsIgnoreCase("false")
                || System.getProperty("sunda.dump") != null;
    }

    /** Counts the time of a section that the JDK has run, and returns the interest from now on. */
    synchronized int spend(long nanos, long aheadNanos) {
        boolean hasRecalled = spentNanos >= RECALLING_NANOS;
        spentNanos += nanos;
        if (spentNanos + aheadNanos >= PAID_NANOS) {
            interest = ALL;
        } else if (!hasRecalled && spentNanos >= RECALLING_NANOS && interest == NONE && Marks.take("")) {
            interest = PROVEN;
        }
        return interest;
    }

    /** For a stream that is running. Null if it stays with the JDK at this interest. */
    Sections sectionsOf(Evaluation stream, int now) {
        return now == ALL || pipelines().isProven(stream) ? pipelines().sectionsOf(stream) : null;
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
