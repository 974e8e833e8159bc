package dev.sunda.behaviour.harness;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Path;

/** Steers the simulated CUDA driver that this JVM's launches use. All but the report concerns the calling thread. */
@SuppressWarnings("restricted")
public final class Simulator {
    static {
        String library = System.getProperty("sunda.test.cuda.simulator");
        assertEquals(library, System.getProperty("sunda.cuda.library"), "only the simulator's calls can be failed");
        System.load(Path.of(library).toAbsolutePath().toString());
    }

    /** Counts calls afresh, and makes the one with this number fail. They count from 1, so 0 fails none. */
    public static native void watch(long failing);

    public static native long calls();

    /** The symbol of the call that was made to fail, or null if there have not been so many calls. */
    public static native String failedCall();

    public static native boolean hasContext();

    /** What the report's file would hold now. */
    public static native String report();

    private Simulator() {}
}
