package dev.sunda.internal.report;

import dev.sunda.internal.Native;
import dev.sunda.internal.device.DeviceKind;
import jdk.jfr.FlightRecorder;

/** Tells whether Flight Recorder wants {@link Events}. It never starts the recorder, and works where there is none. */
public final class Flight {
    private static final boolean HAS_RECORDER = hasRecorder();

    private static volatile boolean isJournalKept;

    private static boolean hasRecorder() {
        try {
            FlightRecorder.isInitialized();
            return true;
        } catch (LinkageError absent) {
            return false;
        }
    }

    public static boolean isRecording() {
        return HAS_RECORDER && FlightRecorder.isInitialized() && Events.isAnyEnabled();
    }

    /** Counts a device among those of the job that this thread is running. */
    public static void ranOn(DeviceKind device) {
        if (isRecording()) {
            Events.ranOn(device);
        }
    }

    /** Call it before the native library, which must be loaded, compiles or runs anything. */
    public static void informLibrary() {
        if (isRecording() != isJournalKept) {
            synchronized (Flight.class) {
                boolean isRecording = isRecording();
                Native.keepJournal(isRecording);
                isJournalKept = isRecording;
            }
        }
    }

    private Flight() {}
}
