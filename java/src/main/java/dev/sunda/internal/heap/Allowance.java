package dev.sunda.internal.heap;

/**
 * The memory and the time that Sunda may spend on one copy. Memory is asked for before it is taken, since a JVM may
 * end at its first real {@code OutOfMemoryError}, and the program's other threads need room too.
 */
public final class Allowance {
    /** At most, since references may be compressed. */
    static final long REFERENCE_BYTES = 8;

    /** A copy of up to this size is not worth a look at the heap. */
    private static final long SMALL_BYTES = 128 << 10;

    /** One part in this many of the heap is always left free, since collectors keep some of it to themselves. */
    private static final int RESERVE = 16;

    private final boolean isTimed;
    private final long deadline;
    private boolean mayCollect;
    private long taken, unchecked;

    /** What must stay free: half of what was, when the copy first looked. */
    private long floor = -1;

    /**
     * @param nanos how long the copy may take, or {@code Long.MAX_VALUE}
     * @param mayCollect whether the collector may be run once, if garbage seems to be in the way
     */
    Allowance(long nanos, boolean mayCollect) {
        isTimed = nanos != Long.MAX_VALUE;
        deadline = isTimed ? System.nanoTime() + nanos : 0;
        this.mayCollect = mayCollect;
    }

    /** Throws an {@code OutOfMemoryError} of its own, which ends no JVM, unless the heap can spare the array. */
    public static long[] newLongs(int length, boolean mayCollect) {
        new Allowance(Long.MAX_VALUE, mayCollect).take((long) Long.BYTES * length);
        return new long[length];
    }

    /** Comes before an allocation, and throws as {@link #newLongs} does. */
    void take(long bytes) {
        unchecked += bytes;
        if (unchecked >= SMALL_BYTES) {
            unchecked = 0;
            checkTime();
            if (!fits(bytes) && !fitsOnceCollected(bytes)) {
                throw new OutOfMemoryError("the Java heap cannot spare " + bytes + " bytes for Sunda");
            }
        }
        taken += bytes;
    }

    void checkTime() {
        if (isTimed && System.nanoTime() - deadline > 0) {
            throw new Unfit.Overdue();
        }
    }

    private boolean fits(long bytes) {
        Runtime runtime = Runtime.getRuntime();
        long free = runtime.maxMemory() - runtime.totalMemory() + runtime.freeMemory();
        if (floor < 0) {
            floor = Math.max(runtime.maxMemory() / RESERVE, Math.min(free + taken, runtime.maxMemory()) / 2);
        }
        return free - bytes >= floor;
    }

    private boolean fitsOnceCollected(long bytes) {
        if (!mayCollect) {
            return false;
        }
        mayCollect = false;
        System.gc();
        floor = -1;
        return fits(bytes);
    }
}
