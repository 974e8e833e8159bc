/** The boundary with the native library: its entry points, and what it asks of Java. The module exports none of it. */
package dev.sunda.internal;
