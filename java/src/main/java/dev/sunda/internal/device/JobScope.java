package dev.sunda.internal.device;

import dev.sunda.internal.launch.Settings;

/**
 * Keeps arrays on a GPU between the launches of one reduction or scan, unseen by any other launch. Those that the
 * launches only read, and would copy whole, stay by themselves. It belongs to the job's thread.
 */
public final class JobScope implements AutoCloseable {
    /** It keeps nothing. */
    public static final JobScope NONE = new JobScope(0, false);

    private final long handle;
    private final boolean keepsStores;

    private JobScope(long handle, boolean keepsStores) {
        this.handle = handle;
        this.keepsStores = keepsStores;
    }

    /** The device must be open. */
    public static JobScope open(Settings device) {
        return device.kind().has(GpuDriver.OWN_MEMORY) ? new JobScope(openScope(), !device.isAuto()) : NONE;
    }

    /** As {@code Native.forEach} takes it. */
    public long handle() {
        return handle;
    }

    /** A GPU that {@code auto} chose may not, since the CPU must be able to take over after any launch. */
    public boolean keepsStores() {
        return keepsStores;
    }

    /** Leaves the stores to an array of primitives on the GPU until this is closed, if it {@link #keepsStores}. */
    public void keep(Object array) {
        if (keepsStores) {
            keep(handle, array, false);
        }
    }

    /**
     * The same for the nodes of one level of a reduction, which are neither sent nor brought back unless they are the
     * root. Launches must write each node before they read it.
     */
    public long[] keepNodes(long[] nodes) {
        if (keepsStores && nodes.length > 1) {
            keep(handle, nodes, true);
        }
        return nodes;
    }

    /** Brings all back. Call it before Java reads what launches have stored, or runs any code of the user's. */
    public void vacate() {
        if (this != NONE) {
            vacate(handle);
        }
    }

    /** It must be called once, after the job's last launch. */
    @Override
    public void close() {
        if (this != NONE) {
            closeScope(handle);
        }
    }

    private static native long openScope();

    private static native void keep(long scope, Object array, boolean isScratch);

    private static native void vacate(long scope);

    private static native void closeScope(long scope);
}
