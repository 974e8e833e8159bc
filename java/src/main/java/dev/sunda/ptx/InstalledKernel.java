package dev.sunda.ptx;

import dev.sunda.OffloadException;
import dev.sunda.internal.device.PtxKernels;
import java.lang.ref.Reference;

/**
 * A kernel that Java code can launch, from any number of threads. {@link PtxBackend#installKernel} makes one.
 *
 * <pre>{@code
 * int sum = (Integer) add.executeVarargs(40, 2);
 * fill.executeParallel(width, height, 1, image, width);
 * }</pre>
 */
public final class InstalledKernel {
    private final long handle;
    private final Signature signature;
    /** Its handle lasts only while it is reachable. Null for PTX that the user wrote. */
    private final CompiledKernel compiled;

    InstalledKernel(long handle, Signature signature, CompiledKernel compiled) {
        this.handle = handle;
        this.signature = signature;
        this.compiled = compiled;
    }

    /**
     * Runs one thread, or one for each element along the axes that have a {@link ParallelOver} array. In all else it is
     * {@link #executeParallel}.
     *
     * @param args the receiver of an instance method, then the arguments
     * @return the boxed result, or null if there is none
     */
    public Object executeVarargs(Object... args) {
        return executeParallel(1, 1, 1, args);
    }

    /**
     * Runs a grid of threads, and returns when all have ended. An extent of zero or less runs nothing.
     *
     * <p>If threads of a compiled method throw, the caller gets the exception of the lowest, counting X fastest and Z
     * slowest: all lower threads have finished, and higher ones may have run.
     *
     * @param dimX the number of threads along X, unless a {@link ParallelOver} array gives it
     * @param dimY the same along Y
     * @param dimZ the same along Z
     * @param args the receiver of an instance method, then the arguments, which are unboxed and widened as by
     *     reflection; those for {@link Warp} parameters are ignored, and may all be left out
     * @return the boxed result, which for a compiled method is that of thread (0, 0, 0); null if there is none, or
     *     nothing ran
     * @throws IllegalArgumentException if the arguments do not fit, or there are over {@link Integer#MAX_VALUE} threads
     * @throws NullPointerException if the receiver or a {@link ParallelOver} array is null
     * @throws IllegalStateException if the kernel has been invalidated
     * @throws OffloadException if the driver fails, the context has been destroyed, or a thread reaches code that does
     *     not compile
     */
    public Object executeParallel(int dimX, int dimY, int dimZ, Object... args) {
        Object[] values = signature.bind(args);
        int[] extents = signature.extents(values, dimX, dimY, dimZ);
        Object result = PtxKernels.launch(handle, extents, signature.type(), values);
        Reference.reachabilityFence(compiled);
        return result;
    }

    /**
     * Tells whether the kernel can still be launched.
     *
     * @return false after {@link #invalidate} or {@link PtxBackend#destroyContext}
     */
    public boolean isValid() {
        return PtxKernels.isValid(handle);
    }

    /**
     * Makes the kernel's handle stale, for every installation of it, and unloads its code once running launches have
     * ended. A second call does nothing.
     */
    public void invalidate() {
        PtxKernels.release(handle);
    }

    /**
     * Gives the handle that the function at {@link PtxBackend#getLaunchKernelAddress} takes.
     *
     * @return the handle, which is never reused
     */
    public long getHandle() {
        return handle;
    }
}
