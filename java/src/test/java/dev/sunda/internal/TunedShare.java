package dev.sunda.internal;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.internal.loader.NativeLibrary;

/** Tells whether tests that were meant for tuned variants ran them. A kernel may have none, so a few need not. */
final class TunedShare {
    private static final double LEAST = 0.75;

    private final int tunedAbove;
    private long[] before;
    /** The tests that must have had a launch which was long enough to be tuned, and those of them that ran tuned. */
    private int due, tuned;

    TunedShare(int tunedAbove) {
        this.tunedAbove = tunedAbove;
    }

    static long tunedItems() {
        return counters()[Native.TUNED_ITEMS];
    }

    static long nestItems() {
        return counters()[Native.NEST_ITEMS];
    }

    private static long[] counters() {
        NativeLibrary.load(true);
        return Native.counters();
    }

    /** Call it before each test. */
    void begin() {
        before = counters();
    }

    void end() {
        long[] after = counters();
        long launches = after[Native.CPU_LAUNCHES] - before[Native.CPU_LAUNCHES];
        boolean ranTuned = after[Native.TUNED_ITEMS] > before[Native.TUNED_ITEMS];
        if (ranTuned || after[Native.CPU_ITEMS] - before[Native.CPU_ITEMS] > launches * tunedAbove) due++;
        if (ranTuned) tuned++;
    }

    boolean hasAnyDue() {
        return due > 0;
    }

    void assertMost() {
        assertTrue(tuned > 0 && tuned >= LEAST * due, () -> "tuned variants ran in " + tuned + " of " + due + " tests");
    }
}
