package dev.sunda.internal;

import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.DoubleBinaryOperator;
import java.util.function.IntBinaryOperator;
import java.util.function.IntConsumer;
import java.util.function.IntToDoubleFunction;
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
        Offer offer = device -> Launcher.offer(device, 0, count, body);
        return run(new Offered(new Loop(count, body), offer, byJdk));
    }

    /** The identity and the result are bits, as in {@link Terms}. There is no result if the JDK ran the stream. */
    public OptionalLong reduceInts(OptionalLong identity, IntUnaryOperator map, IntBinaryOperator operator) {
        return reduce(identity, new Terms.OfInt(map, operator));
    }

    public OptionalLong reduceLongs(OptionalLong identity, IntToLongFunction map, LongBinaryOperator operator) {
        return reduce(identity, new Terms.OfLong(map, operator));
    }

    public OptionalLong reduceDoubles(OptionalLong identity, IntToDoubleFunction map, DoubleBinaryOperator operator) {
        return reduce(identity, new Terms.OfDouble(map, operator));
    }

    private OptionalLong reduce(OptionalLong identity, Terms terms) {
        Reduction reduction = new Reduction(count, identity, new StreamTerms(terms, subject));
        boolean isTaken = run(new Offered(reduction, reduction::offer, byJdk));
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
        boolean runOn(Settings device);
    }

    private static final class Offered implements Job {
        private final Job work;
        private final Offer offer;
        private final Runnable byJdk;
        boolean hasBegun;
        boolean isTaken;

        Offered(Job work, Offer offer, Runnable byJdk) {
            this.work = work;
            this.offer = offer;
            this.byJdk = byJdk;
        }

        @Override
        public int items() {
            return work.items();
        }

        @Override
        public IntConsumer body() {
            return work.body();
        }

        @Override
        public boolean prepare(Settings device) {
            return work.prepare(device.forStream());
        }

        @Override
        public void runOn(Settings device) {
            hasBegun = true;
            isTaken = offer.runOn(device.forStream());
            if (!isTaken) {
                byJdk.run();
            }
        }

        @Override
        public void runOnJvm() {
            hasBegun = true;
            isTaken = work instanceof Loop loop && FirstStream.run(loop.items(), loop.body());
            if (!isTaken) {
                byJdk.run();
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
