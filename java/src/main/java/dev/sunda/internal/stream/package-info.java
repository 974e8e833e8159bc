/** The jobs that the agent makes of parallel streams. */
package dev.sunda.internal.stream;
