package dev.sunda.internal.launch;

import dev.sunda.internal.Native;

/**
 * What one {@linkplain Launcher#offer call} asks of a device. {@link Settings} holds what is the same for a whole job.
 * A tentative mode is for a caller that has another way, so a refusal is neither logged nor thrown.
 */
public enum Mode {
    /** Runs the items. The JVM finishes those that are handed back. */
    RUN(0),

    /** Runs items that may be repeated, on the device alone, and gives up if any is deoptimised. */
    RUN_TENTATIVE(Native.TENTATIVE),

    /** Compiles for {@link #RUN}, and runs no item. */
    COMPILE(Native.PREPARE),

    /** Compiles for {@link #RUN_TENTATIVE}, which takes only a body that folds. */
    COMPILE_FOLD(Native.PREPARE | Native.TENTATIVE | Native.ONLY_FOLDS),

    /** As {@link #COMPILE}, for a caller that has another way. */
    COMPILE_TENTATIVE(Native.PREPARE | Native.TENTATIVE),

    /** As {@link #COMPILE_TENTATIVE}, but refuses a body that allocates. */
    COMPILE_HEAPLESS(Native.PREPARE | Native.TENTATIVE | Native.HEAPLESS);

    private final int bits;

    Mode(int bits) {
        this.bits = bits;
    }

    boolean runsItems() {
        return (bits & Native.PREPARE) == 0;
    }

    /** The mode that compiles what this one needs. */
    Mode compileOnly() {
        return this == RUN ? COMPILE : this == RUN_TENTATIVE ? COMPILE_FOLD : this;
    }

    /** As {@link Native#forEach} takes it. A tentative call is never strict. */
    int bitsUnder(Settings settings) {
        return bits | ((bits & Native.TENTATIVE) != 0 ? settings.bits() & ~Native.STRICT : settings.bits());
    }
}
