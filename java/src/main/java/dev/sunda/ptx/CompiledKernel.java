package dev.sunda.ptx;

import dev.sunda.internal.device.PtxKernels;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;

/**
 * A method's PTX, from {@link PtxBackend#compileKernel}. If it was loaded, it stays so while this object is reachable
 * or installed.
 *
 * <pre>{@code
 * CompiledKernel compiled = PtxBackend.instance().compileKernel(method, false);
 * Files.writeString(Path.of("kernel.ptx"), compiled.getPtx());
 * }</pre>
 */
public final class CompiledKernel {
    private final Method method;
    private final Signature signature;
    private final String ptx;
    private final long handle;

    CompiledKernel(Method method, Signature signature, String ptx, long handle) {
        this.method = method;
        this.signature = signature;
        this.ptx = ptx;
        this.handle = handle;
    }

    /**
     * Tells what was compiled.
     *
     * @return the method
     */
    public Method getMethod() {
        return method;
    }

    /**
     * Gives the text of the module. A launch compiles another if its arguments need one, as when an object's class
     * decides a call; {@code -Dsunda.dump} shows those too.
     *
     * @return a whole PTX module, whose parameters are private to Sunda's launcher
     */
    public String getPtx() {
        return ptx;
    }

    /**
     * Gives {@link #getPtx} as bytes.
     *
     * @return a new array of ASCII text
     */
    public byte[] getTargetCode() {
        return ptx.getBytes(StandardCharsets.US_ASCII);
    }

    /**
     * Names the module's entry.
     *
     * @return a name that does not depend on the method's
     */
    public String getName() {
        return PtxKernels.entryName();
    }

    /**
     * Gives the handle that the function at {@link PtxBackend#getLaunchKernelAddress} takes.
     *
     * @return the handle, or 0 if the kernel was not loaded
     */
    public long getHandle() {
        return handle;
    }

    Signature signature() {
        return signature;
    }
}
