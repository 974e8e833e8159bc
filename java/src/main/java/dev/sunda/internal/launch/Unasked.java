package dev.sunda.internal.launch;

/** A job that the agent has made of a stream. The program never asked for Sunda, so {@code auto} spends less on it. */
public interface Unasked extends Job {
    /** Whether it is a part of one of the JDK's tasks, and so has one thread. Otherwise it is a whole stream. */
    default boolean isSection() {
        return false;
    }

    /** The time of its stream that {@code auto} has not measured, but may count on: some past, and some expected. */
    default long unseenNanos() {
        return 0;
    }

    /** Whether {@link #prepare} may be called, now that it has run. */
    default boolean canPrepare() {
        return true;
    }
}
