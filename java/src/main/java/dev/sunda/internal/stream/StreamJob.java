package dev.sunda.internal.stream;

import dev.sunda.internal.launch.Launcher;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.launch.Unasked;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Offers some of a stream's work to a device. Where another job would use the jvm device, or throw in strict mode, this
 * one has the JDK do the work. Its time includes whatever the JDK adds to a device's part. It runs once.
 */
abstract class StreamJob implements Unasked {
    private static final AtomicBoolean FAILURE_REPORTED = new AtomicBoolean();

    final Settings settings;
    private boolean hasBegun, isTaken;

    StreamJob(Settings settings) {
        this.settings = settings;
    }

    static void reportFailure(RuntimeException failure) {
        if (!FAILURE_REPORTED.getAndSet(true)) {
            System.err.println("sunda: streams are left to the JDK: " + failure.getMessage());
        }
    }

    /** Compiles what {@link #launch} needs, and returns whether the device takes it. */
    abstract boolean compile(Settings device);

    /** Returns false, with nothing run, if the device refuses. */
    abstract boolean launch(Settings device);

    /** @param isRefused whether a device has just refused the work */
    abstract void leaveToJdk(boolean isRefused);

    /** Returns whether a device has taken the work. */
    public final boolean run() {
        try {
            Launcher.run(this, settings);
        } catch (RuntimeException failure) {
            if (hasBegun) {
                throw failure;
            }
            reportFailure(failure);
            leaveToJdk(true);
        }
        return isTaken;
    }

    @Override
    public final boolean prepare(Settings device) {
        return compile(device.forStream());
    }

    @Override
    public final void runOn(Settings device) {
        hasBegun = true;
        isTaken = launch(device.forStream());
        if (!isTaken) {
            leaveToJdk(true);
        }
    }

    @Override
    public final void runOnJvm() {
        hasBegun = true;
        leaveToJdk(false);
    }
}
