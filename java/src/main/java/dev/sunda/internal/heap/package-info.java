/** Copies the objects that a kernel can reach into arrays, and writes back what it changed. */
package dev.sunda.internal.heap;
