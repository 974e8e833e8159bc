package dev.sunda.internal.agent.jdk;

/** The last stage of a stream. */
abstract class PipelineHelper {
    abstract int getStreamAndOpFlags();
}
