package dev.sunda.internal.stream;

import dev.sunda.internal.launch.PerBody;

/**
 * How long the sections of one chain are under {@code auto}. Only the JVM's times count, and the length changes seldom,
 * since {@code auto} must learn each size anew. Threads may race for it.
 */
final class Pace {
    private static final PerBody<Pace> OF_BODIES = new PerBody<>() {
        @Override
        protected Pace create() {
            return new Pace();
        }
    };

    /** The JVM's time for a section. One that makes objects keeps them all until it ends, and so is shorter. */
    private static final int SECTION_NANOS = 2_000_000, OBJECT_SECTION_NANOS = 500_000;

    /** A trial of an action that writes objects needs over half the first of these, and lanes need the others. */
    private static final int FEWEST_ACTIONS = 128, FEWEST_TERMS = 32, FEWEST_OBJECTS = 16;

    /** The length changes only when it is wrong by this factor. */
    private static final int TOLERANCE = 4;

    /**
     * A stream is left to the JDK if its sections take less than the first of these together, or the whole of it less
     * than the second. One in so many is not, so that its time stays known.
     */
    private static final int BRIEF_SECTIONS_NANOS = 20_000, BRIEF_STREAM_NANOS = 4_000, RETIMED_EVERY = 64;

    /** Whether a device has refused to compile the chain. */
    volatile boolean isRefused;

    private volatile int length;
    private int briefItems, streams;

    static Pace of(Chain chain) {
        return OF_BODIES.of(Batch.sample(chain));
    }

    int length(Chain chain) {
        int fewest = chain.hasAction() ? FEWEST_ACTIONS : chain.makesObjects() ? FEWEST_OBJECTS : FEWEST_TERMS;
        return Math.max(length, fewest);
    }

    void note(Chain chain, int size, long nanos) {
        float each = Math.max(1f, nanos) / size;
        briefItems = (int) (BRIEF_SECTIONS_NANOS / each);
        int target = chain.makesObjects() ? OBJECT_SECTION_NANOS : SECTION_NANOS;
        int wanted = Integer.highestOneBit((int) (target / each));
        // The time of a short remainder is mostly overhead.
        boolean isTelling = size >= length / TOLERANCE || nanos > SECTION_NANOS;
        if (isTelling && (wanted / TOLERANCE >= length || wanted <= length / TOLERANCE)) {
            length = wanted;
        }
    }

    /** For a stream that the JDK has run whole. */
    void noteStream(int size, long nanos) {
        briefItems = nanos < BRIEF_STREAM_NANOS ? size : 0;
    }

    boolean isWorthIt(long items) {
        return items > briefItems || ++streams % RETIMED_EVERY == 0;
    }
}
