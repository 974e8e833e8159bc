package dev.sunda.hsail;

import dev.sunda.internal.device.HsailKernels;

/**
 * A kernel that Java code can launch, from any number of threads. {@link HsailBackend#installKernel} makes one.
 *
 * <pre>{@code
 * InstalledKernel scale = HsailBackend.instance().installKernel(method);
 * scale.execute(values.length, values, 2f);
 * scale.invalidate();
 * }</pre>
 */
public final class InstalledKernel {
    private static final int ALLOC_BYTES_PER_WORKITEM = 64;

    private final long handle;

    InstalledKernel(long handle) {
        this.handle = handle;
    }

    /**
     * Launches the kernel as {@link HsailBackend#executeKernelVoid1D} does, and throws what that throws.
     *
     * @param dimX the number of items
     * @param args the receiver of an instance method, then the arguments, less the index
     */
    public void execute(int dimX, Object... args) {
        // Java passes a lone null, or a lone array of references such as an int[][], as the whole list.
        boolean isOneArgument = args == null || args.getClass() != Object[].class;
        Object[] given = isOneArgument ? new Object[] {args} : args;
        HsailBackend.executeKernelVoid1D(handle, dimX, given, ALLOC_BYTES_PER_WORKITEM);
    }

    /**
     * Tells whether the kernel can still be launched.
     *
     * @return false after {@link #invalidate}, and once the JVM is shutting down
     */
    public boolean isValid() {
        return HsailKernels.isValid(handle);
    }

    /** Makes the handle stale, and unloads the code once running launches have ended. A second call does nothing. */
    public void invalidate() {
        HsailKernels.release(handle);
    }

    /**
     * Gives the handle that {@link HsailBackend#executeKernelVoid1D} takes.
     *
     * @return the handle, which is never reused
     */
    public long getHandle() {
        return handle;
    }
}
