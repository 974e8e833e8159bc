package dev.sunda.internal.agent.jdk;

import java.util.Spliterator;
import java.util.function.IntFunction;

/** A stage of a stream. */
abstract class AbstractPipeline {
    abstract Node evaluateToNode(PipelineHelper last, Spliterator<?> source, boolean flatten, IntFunction<?> generator);
}
