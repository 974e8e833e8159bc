/** Takes a job from the API to a device. Start at {@link dev.sunda.internal.launch.Launcher}. */
package dev.sunda.internal.launch;
