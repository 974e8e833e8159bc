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

    /** A copy takes at most one part in so many of the free heap, and less where the user has asked for no device. */
    private static final int ASKED_SHARE = 2, UNASKED_SHARE = 16;

    /**
     * Nor does it then take more than this. A share of the free heap might be what another thread is about to need, and
     * in a large heap it is far more than the margin that any program must leave to its collector.
     */
    private static final long MOST_UNASKED_BYTES = 4 << 20;

    private final boolean isTimed;
    private final long deadline;
    private boolean mayCollect;
    private final int share;
    private final long limit;
    private long taken, unchecked, retained;

    /**
     * @param nanos how long the copy may take, or {@code Long.MAX_VALUE}
     * @param mayCollect whether the collector may be run once, if garbage seems to be in the way
     */
    Allowance(long nanos, boolean mayCollect) {
        isTimed = nanos != Long.MAX_VALUE;
        deadline = isTimed ? System.nanoTime() + nanos : 0;
        this.mayCollect = mayCollect;
        share = mayCollect ? ASKED_SHARE : UNASKED_SHARE;
        limit = limit(mayCollect);
    }

    /** The most bytes that one launch may take, however much is free. */
    public static long limit(boolean mayCollect) {
        return mayCollect ? Long.MAX_VALUE : MOST_UNASKED_BYTES;
    }

    /** Throws an {@code OutOfMemoryError} of its own, which ends no JVM, unless the heap can spare the array. */
    public static long[] newLongs(int length, boolean mayCollect) {
        long bytes = (long) Long.BYTES * length;
        if (bytes >= SMALL_BYTES) {
            new Allowance(Long.MAX_VALUE, mayCollect).checkRoom(bytes);
        }
        return new long[length];
    }

    /** Whether the heap could hold all that is in it once more. */
    public static boolean couldDouble() {
        long most = Runtime.getRuntime().maxMemory();
        return freeBytes() >= most / 2 + most / RESERVE;
    }

    public static boolean canSpare(long bytes) {
        return freeBytes() - bytes >= Runtime.getRuntime().maxMemory() / RESERVE;
    }

    /** Garbage does not count as free. */
    public static long freeBytes() {
        Runtime runtime = Runtime.getRuntime();
        return runtime.maxMemory() - runtime.totalMemory() + runtime.freeMemory();
    }

    /** Comes before an allocation, and throws as {@link #newLongs} does, or an {@link Unfit} past the limit. */
    void take(long bytes) {
        unchecked += bytes;
        if (unchecked >= SMALL_BYTES) {
            unchecked = 0;
            checkTime();
            if (taken + retained + bytes > limit) {
                throw new Unfit.TooLarge("it needs over " + (limit >> 20)
                        + " MB of the Java heap for its objects, which only a named device may take");
            }
            checkRoom(bytes);
        }
        taken += bytes;
    }

    /** Counts objects that the copy keeps alive, though the program may meanwhile replace them with new ones. */
    void retain(long bytes) {
        take(bytes);
        taken -= bytes;
        retained += bytes;
    }

    /** Counts an array that an earlier copy has left, which the collector could otherwise have freed. */
    void reuse(long bytes) {
        taken += bytes;
        unchecked += bytes;
        take(0);
    }

    void release(long bytes) {
        taken -= bytes;
    }

    /** About the most that a copy may take now. */
    long most() {
        return Math.min(freeBytes() / share, limit - taken - retained);
    }

    void checkTime() {
        if (isTimed && System.nanoTime() - deadline > 0) {
            throw new Unfit.Overdue();
        }
    }

    private void checkRoom(long bytes) {
        if (!fits(bytes) && !fitsOnceCollected(bytes)) {
            throw new OutOfMemoryError("the Java heap cannot spare " + bytes + " bytes for Sunda");
        }
    }

    private boolean fits(long bytes) {
        long free = freeBytes(), more = retained + bytes;
        return taken + more <= (free + taken) / share && canSpare(more);
    }

    private boolean fitsOnceCollected(long bytes) {
        if (!mayCollect) {
            return false;
        }
        mayCollect = false;
        System.gc();
        return fits(bytes);
    }
}
