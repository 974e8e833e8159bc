/**
 * Sends an unchanged program's parallel streams through Sunda, under {@code -javaagent}.
 *
 * <p>Every parallel stream ends in one of two calls in {@code AbstractPipeline}. By then the JDK has checked the
 * arguments and marked the stream as consumed. The agent redirects those calls to a bridge, which it defines in the
 * JDK's package, and the bridge asks {@link dev.sunda.internal.agent.Dispatcher}.
 */
package dev.sunda.internal.agent;
