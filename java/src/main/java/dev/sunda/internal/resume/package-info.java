/**
 * Defines and links continuations: classes that the native library writes, each of which holds the rest of one method,
 * its <i>original</i>. The original's class is the <i>host</i>.
 */
package dev.sunda.internal.resume;
