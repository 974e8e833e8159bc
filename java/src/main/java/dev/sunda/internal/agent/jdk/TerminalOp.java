package dev.sunda.internal.agent.jdk;

import java.util.Spliterator;

/** What is done with a stream's elements. */
interface TerminalOp {
    Object evaluateParallel(PipelineHelper pipeline, Spliterator<?> source);
}
