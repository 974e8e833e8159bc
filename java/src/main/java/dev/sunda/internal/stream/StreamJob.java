package dev.sunda.internal.stream;

import dev.sunda.internal.device.Residency;
import dev.sunda.internal.launch.Job;
import dev.sunda.internal.launch.Launcher;
import dev.sunda.internal.launch.Loop;
import dev.sunda.internal.launch.Mode;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.launch.Wrapper;
import dev.sunda.internal.reduce.Reduction;
import dev.sunda.internal.reduce.Terms;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.function.Predicate;

/**
 * Offers the work of one of the agent's streams to a device. Where another job would use the jvm device, or throw in
 * strict mode, this one has the JDK run the stream. Its time is that of the whole stream, with whatever the JDK adds to
 * a device's work. It serves one call of {@link #forEach}, {@link #withTerms} or {@link #reduce}.
 */
public final class StreamJob implements Job {
    private static final AtomicBoolean FAILURE_REPORTED = new AtomicBoolean();

    private final int count;
    private final Object subject;
    private final Runnable byJdk;
    private IntConsumer body;

    /** Each returns false if the device refuses, and has then run nothing. */
    private Predicate<Settings> preparation, launch;

    private boolean hasBegun, isTaken;

    /**
     * @param count at least 1
     * @param subject the user's function, with whose class kernels and timings are kept
     * @param byJdk runs the whole stream
     */
    public StreamJob(int count, Object subject, Runnable byJdk) {
        this.count = count;
        this.subject = subject;
        this.byJdk = byJdk;
    }

    /** A program that names resident arrays takes its streams to work on Java's own copies. */
    public static boolean mayRun() {
        return !Residency.isActive();
    }

    /** Returns false if it was {@link #byJdk} that ran the items. */
    public boolean forEach(IntConsumer items) {
        Body each = new Body(items::accept, subject);
        return run(each, new Loop(count, each)::prepare, device -> Launcher.offer(Mode.RUN, device, 0, count, each));
    }

    /**
     * Has a device compute each item's term, for {@code reduction} to read. Returns false if it was
     * {@link #byJdk} that ran the stream.
     */
    public boolean withTerms(NumberType type, Object map, Consumer<TermSections> reduction) {
        TermSections terms = new TermSections(count, type, map, subject);
        return run(terms.sample(), terms::prepare, device -> terms.offer(device, reduction));
    }

    /** The operator must give one result in any order. There is none if the JDK ran the stream. */
    public OptionalLong reduce(OptionalLong identity, Terms terms) {
        Reduction reduction = new Reduction(count, identity, new StreamTerms(terms, subject));
        run(reduction.body(), reduction::prepare, reduction::offer);
        return isTaken ? OptionalLong.of(reduction.result()) : OptionalLong.empty();
    }

    private boolean run(IntConsumer body, Predicate<Settings> preparation, Predicate<Settings> launch) {
        this.body = body;
        this.preparation = preparation;
        this.launch = launch;
        try {
            Launcher.run(this);
        } catch (RuntimeException failure) {
            if (hasBegun) {
                throw failure;
            }
            if (!FAILURE_REPORTED.getAndSet(true)) {
                System.err.println("sunda: streams are left to the JDK: " + failure.getMessage());
            }
            byJdk.run();
        }
        return isTaken;
    }

    @Override
    public int items() {
        return count;
    }

    @Override
    public IntConsumer body() {
        return body;
    }

    @Override
    public boolean prepare(Settings device) {
        return preparation.test(device.forStream());
    }

    @Override
    public void runOn(Settings device) {
        hasBegun = true;
        isTaken = launch.test(device.forStream());
        if (!isTaken) {
            byJdk.run();
        }
    }

    @Override
    public void runOnJvm() {
        hasBegun = true;
        isTaken = body instanceof Body && FirstStream.run(count, body);
        if (!isTaken) {
            byJdk.run();
        }
    }

    private record Body(IntConsumer items, Object subject) implements Wrapper {
        @Override
        public void accept(int index) {
            items.accept(index);
        }
    }

    private record StreamTerms(Terms terms, Object map) implements Terms.Derived {
        @Override
        public long value(int item) {
            return terms.value(item);
        }
    }
}
