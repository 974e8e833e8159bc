/** Chooses a device by timing real launches, and decides when a body has earned a compilation. */
package dev.sunda.internal.auto;
