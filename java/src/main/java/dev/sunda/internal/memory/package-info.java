/** Access to memory by offset, and the lifetimes of memory outside the Java heap. */
package dev.sunda.internal.memory;
