package dev.sunda.internal;

import java.util.Objects;
import java.util.function.IntSupplier;

/** The part of the machine to which a thread's launches keep for a while. */
public final class Share {
    private static final ThreadLocal<Share> LATEST = new ThreadLocal<>();

    /** Spares most programs the lookup. A thread needs to see only its own write. */
    private static boolean isInUse;

    /** Null leaves the choice to the property. */
    private final String device;
    private final int cores;
    private final Share outer;
    private volatile boolean isClosed;

    private Share(String device, int cores, Share outer) {
        this.device = device;
        this.cores = cores;
        this.outer = outer;
    }

    public static Share open(String device, int cores) {
        Settings.checkDevice(Objects.requireNonNull(device, "device"));
        if (cores < 1) {
            throw new IllegalArgumentException("a placement needs at least 1 core, not " + cores);
        }
        return begin(device, cores);
    }

    /** Keeps this thread's launches to one core, on whichever device they would have had. */
    static Share ofOneCore() {
        return begin(deviceOr(null), 1);
    }

    private static Share begin(String device, int cores) {
        isInUse = true;
        Share share = new Share(device, cores, current());
        LATEST.set(share);
        return share;
    }

    public void close() {
        isClosed = true;
        // This drops the thread's reference to it.
        current();
    }

    /** This thread's value of {@code sunda.device}, given the property's. */
    static String deviceOr(String otherwise) {
        Share share = current();
        return share == null || share.device == null ? otherwise : share.device;
    }

    /** The most threads that may work on a launch of this thread's, itself included. */
    static int cores() {
        Share share = current();
        return share == null ? Integer.MAX_VALUE : share.cores;
    }

    /** Work for another thread, which then keeps to this thread's share. That thread must have none of its own. */
    static IntSupplier lentTo(IntSupplier work) {
        Share share = current();
        return () -> {
            LATEST.set(share);
            try {
                return work.getAsInt();
            } finally {
                LATEST.remove();
            }
        };
    }

    private static Share current() {
        Share share = isInUse ? LATEST.get() : null;
        while (share != null && share.isClosed) {
            share = share.outer;
            LATEST.set(share);
        }
        return share;
    }
}
