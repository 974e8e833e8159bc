/** The jvm device, and the other threads on which Sunda runs Java code. */
package dev.sunda.internal.threads;
