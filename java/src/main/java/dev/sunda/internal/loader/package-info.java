/** Finds, checks and loads the native library. */
package dev.sunda.internal.loader;
