package dev.sunda.internal.agent.jdk;

/** What is known of a stream. */
abstract class StreamOpFlag {
    static StreamOpFlag SHORT_CIRCUIT;

    abstract boolean isKnown(int flags);
}
