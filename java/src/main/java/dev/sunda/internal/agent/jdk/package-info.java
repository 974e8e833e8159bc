/**
 * The bridge, which the agent moves into {@code java.util.stream} by renaming this package in its class file. The other
 * types only stand for the JDK's of the same names, which the compiler would not let it see.
 */
package dev.sunda.internal.agent.jdk;
