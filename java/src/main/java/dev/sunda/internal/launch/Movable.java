package dev.sunda.internal.launch;

import java.util.function.IntConsumer;

/** A job that can start on the JVM and end on a device, because most of its work is a range of independent parts. */
public interface Movable extends Job {
    /** Runs the job as {@link #runOnJvm()} does, but leaves the parts to {@code mover}, which it calls once. */
    void runOnJvm(Mover mover);

    @Override
    default void runOnJvm() {
        runOnJvm((count, onJvm, onDevice) -> Launcher.launchOnJvm(0, count, onJvm));
    }

    interface Mover {
        /** Runs parts 0 to {@code count - 1}, each in one of the two ways, and throws the lowest one's exception. */
        void run(int count, IntConsumer onJvm, OnDevice onDevice);

        /** Whether the job is expected to end before a second thread could help, so that few parts will do. */
        default boolean expectsSmallLaunch() {
            return false;
        }
    }

    interface OnDevice {
        /** Runs parts {@code from} to {@code to - 1}, at least one, on an open device. */
        void runOn(Settings device, int from, int to);
    }
}
