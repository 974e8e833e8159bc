package dev.sunda.internal.launch;

import java.util.Objects;
import java.util.function.IntSupplier;

/** The part of the machine to which a thread's launches keep for a while. */
public final class ThreadPlacement {
    private static final ThreadLocal<ThreadPlacement> LATEST = new ThreadLocal<>();

    /** Spares most programs the lookup. A thread needs to see only its own write. */
    private static boolean isInUse;

    /** Null leaves the choice to the property. */
    private final String device;
    private final int cores;
    private final ThreadPlacement outer;
    private volatile boolean isClosed;

    private ThreadPlacement(String device, int cores, ThreadPlacement outer) {
        this.device = device;
        this.cores = cores;
        this.outer = outer;
    }

    public static ThreadPlacement open(String device, int cores) {
        Settings.parseDevice(Objects.requireNonNull(device, "device"), "the device of a placement");
        if (cores < 1) {
            throw new IllegalArgumentException("a placement needs at least 1 core, not " + cores);
        }
        return begin(device, cores);
    }

    /** Keeps this thread's launches to one core, on whichever device they would have had. */
    public static ThreadPlacement ofOneCore() {
        return begin(deviceOr(null), 1);
    }

    private static ThreadPlacement begin(String device, int cores) {
        isInUse = true;
        ThreadPlacement placement = new ThreadPlacement(device, cores, current());
        LATEST.set(placement);
        return placement;
    }

    public void close() {
        isClosed = true;
        // This drops the thread's reference to it.
        current();
    }

    /** This thread's value of {@code sunda.device}, given the property's. */
    public static String deviceOr(String otherwise) {
        ThreadPlacement placement = current();
        return placement == null || placement.device == null ? otherwise : placement.device;
    }

    /** The most threads that may work on a launch of this thread's, itself included. */
    public static int cores() {
        ThreadPlacement placement = current();
        return placement == null ? Integer.MAX_VALUE : placement.cores;
    }

    /** Work for a thread of Sunda's, which meanwhile has this thread's placement and context class loader. */
    public static IntSupplier lentTo(IntSupplier work) {
        ThreadPlacement placement = current();
        ClassLoader context = Thread.currentThread().getContextClassLoader();
        return () -> {
            LATEST.set(placement);
            Thread.currentThread().setContextClassLoader(context);
            try {
                return work.getAsInt();
            } finally {
                LATEST.remove();
                Thread.currentThread().setContextClassLoader(null);
            }
        };
    }

    private static ThreadPlacement current() {
        ThreadPlacement placement = isInUse ? LATEST.get() : null;
        while (placement != null && placement.isClosed) {
            placement = placement.outer;
            LATEST.set(placement);
        }
        return placement;
    }
}
