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
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntBinaryOperator;
import java.util.function.IntConsumer;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.function.LongBinaryOperator;

/**
 * Offers the work of one of the agent's streams to a device. Where another job would use the jvm device, or throw in
 * strict mode, this one has the JDK run the stream.
 *
 * @param count at least 1
 * @param subject the user's function, with whose class kernels and timings are kept
 * @param byJdk runs the whole stream
 */
public record StreamJobs(int count, Object subject, Runnable byJdk) {
    private static final AtomicBoolean FAILURE_REPORTED = new AtomicBoolean();

    /** A program that names resident arrays takes its streams to work on Java's own copies. */
    public static boolean mayRun() {
        return !Residency.isActive();
    }

    /** Returns false if it was {@link #byJdk} that ran the items. */
    public boolean forEach(IntConsumer items) {
        Body body = new Body(items::accept, subject);
        Offer offer = device -> Launcher.offer(Mode.RUN, device, 0, count, body);
        return run(new Offered(this, body, new Loop(count, body)::prepare, offer, () -> FirstStream.run(count, body)));
    }

    /**
     * Has a device compute the bits of each item's term, for {@code reduction} to read. Returns false if it was
     * {@link #byJdk} that ran the stream.
     */
    public boolean withTerms(IntToLongFunction term, Consumer<TermSections> reduction) {
        TermSections.Source terms = new TermSections.Source(count, term, subject);
        Offer offer = device -> terms.offer(device, reduction);
        return run(new Offered(this, terms.sample(), terms::prepare, offer, () -> false));
    }

    /** The operator must give one result in any order. There is none if the JDK ran the stream. */
    public OptionalLong reduceInts(OptionalLong identity, IntUnaryOperator map, IntBinaryOperator operator) {
        return reduce(identity, new Terms.OfInt(map, operator));
    }

    public OptionalLong reduceLongs(OptionalLong identity, IntToLongFunction map, LongBinaryOperator operator) {
        return reduce(identity, new Terms.OfLong(map, operator));
    }

    private OptionalLong reduce(OptionalLong identity, Terms terms) {
        Reduction reduction = new Reduction(count, identity, new StreamTerms(terms, subject));
        boolean isTaken = run(new Offered(this, reduction.body(), reduction::prepare, reduction::offer, () -> false));
        return isTaken ? OptionalLong.of(reduction.result()) : OptionalLong.empty();
    }

    private boolean run(Offered job) {
        try {
            Launcher.run(job);
        } catch (RuntimeException failure) {
            if (job.hasBegun) {
                throw failure;
            }
            if (!FAILURE_REPORTED.getAndSet(true)) {
                System.err.println("sunda: streams are left to the JDK: " + failure.getMessage());
            }
            byJdk.run();
        }
        return job.isTaken;
    }

    private interface Offer {
        /** Returns false if the device refuses, and has run nothing. */
        boolean test(Settings device);
    }

    /** Its time is that of the whole stream, with whatever the JDK adds to a device's work. */
    private static final class Offered implements Job {
        private final StreamJobs stream;
        private final IntConsumer body;
        private final Offer preparation, launch;

        /** Runs the stream in a way that can move to a device, or returns false. */
        private final BooleanSupplier start;
        boolean hasBegun;
        boolean isTaken;

        Offered(StreamJobs stream, IntConsumer body, Offer preparation, Offer launch, BooleanSupplier start) {
            this.stream = stream;
            this.body = body;
            this.preparation = preparation;
            this.launch = launch;
            this.start = start;
        }

        @Override
        public int items() {
            return stream.count;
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
                stream.byJdk.run();
            }
        }

        @Override
        public void runOnJvm() {
            hasBegun = true;
            isTaken = start.getAsBoolean();
            if (!isTaken) {
                stream.byJdk.run();
            }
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
