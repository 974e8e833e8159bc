package dev.sunda.hsail;

import dev.sunda.OffloadException;
import dev.sunda.internal.device.HsailKernels;
import dev.sunda.internal.loader.NativeLibrary;
import java.lang.reflect.Method;
import java.util.Objects;
import java.util.Optional;

/**
 * Compiles a Java method to HSAIL and launches it through Okra, or launches HSAIL that you wrote. A kernel is void and
 * one-dimensional. Arrays are not copied: they are pinned, and the device uses them where they are.
 *
 * <pre>{@code
 * static void scale(float[] values, float factor, int i) {
 *     values[i] *= factor;
 * }
 *
 * HsailBackend backend = HsailBackend.instance();
 * if (backend.isDeviceInitialized()) {
 *     Method method = Example.class.getDeclaredMethod("scale", float[].class, float.class, int.class);
 *     backend.installKernel(method).execute(values.length, values, 2f);
 * }
 * }</pre>
 *
 * <p>The native methods throw {@link UnsatisfiedLinkError} where Sunda's native library cannot be loaded. The others
 * report that as a device that is not initialised.
 */
public final class HsailBackend {
    private static final HsailBackend INSTANCE = new HsailBackend();

    static {
        // The native methods need the library, whose absence is reported only by the others.
        NativeLibrary.absence();
    }

    private HsailBackend() {}

    /**
     * Gives the back end, having tried to initialise the device.
     *
     * @return the one instance, even if there is no Okra
     */
    public static HsailBackend instance() {
        HsailKernels.initialize();
        return INSTANCE;
    }

    /**
     * Tells whether kernels can be loaded.
     *
     * @return false without the native library, Okra or a context, and once the JVM is shutting down
     */
    public boolean isDeviceInitialized() {
        return HsailKernels.initialize();
    }

    /**
     * Tells why the device is not initialised.
     *
     * @return the reason, or nothing if it is initialised
     */
    public Optional<String> getInitializationFailure() {
        return HsailKernels.absence();
    }

    /**
     * Shows the HSAIL that {@link #installKernel(Method)} would load. It needs no device.
     *
     * @param method as for {@link #installKernel(Method)}
     * @return a whole module, whose parameters are private to Sunda's launcher
     * @throws IllegalArgumentException if the method is not void
     * @throws OffloadException if it does not compile
     */
    public String compileKernel(Method method) {
        return HsailKernels.compile(Objects.requireNonNull(method, "method"));
    }

    /**
     * Compiles and loads a static or instance method, of any visibility, without initialising its class. That very
     * method runs, even on a receiver that overrides it. If its last parameter is an {@code int}, each item gets its
     * own index there, and launches pass nothing for it. If it is an object, launches pass an array for it, and each
     * item gets its own element.
     *
     * @param method the code of one item, which may use what a lambda given to {@code Sunda.forEach} may
     * @return the kernel, which stays loaded until it is invalidated
     * @throws IllegalArgumentException if the method is not void
     * @throws OffloadException if there is no device, or the method does not compile
     */
    public InstalledKernel installKernel(Method method) {
        return new InstalledKernel(HsailKernels.install(Objects.requireNonNull(method, "method")));
    }

    /**
     * Wraps a handle, so that its kernel can be launched with varargs and be invalidated.
     *
     * @param handle from {@link #generateKernel}
     * @return the kernel
     * @throws IllegalArgumentException if no kernel ever had this handle
     * @throws IllegalStateException if the kernel has been invalidated
     */
    public InstalledKernel installKernel(long handle) {
        HsailKernels.requireValid(handle);
        return new InstalledKernel(handle);
    }

    /**
     * Loads Okra and makes the process's one context, if that has not been done. The first success registers a
     * shutdown hook, named {@code HSAILShutdown}, that disposes of the kernels and the context.
     *
     * @return the same as {@link #isDeviceInitialized}
     */
    public static native boolean initialize();

    /**
     * Loads HSAIL that you wrote. It stays loaded until it is installed and invalidated, or the JVM shuts down.
     *
     * @param hsail the text of a module in the large model, whose entry is {@code &run}
     * @param name what messages call the kernel
     * @return a handle, which is never 0
     * @throws OffloadException if there is no device, or Okra refuses the text
     */
    public static native long generateKernel(byte[] hsail, String name);

    /**
     * Runs items 0 to {@code dimX - 1}, and returns when all have ended.
     *
     * <p>If items of a compiled method throw, the caller gets the exception of the lowest: all lower items have
     * finished, and higher ones may have run. HSAIL that you wrote has no such checks. It gets each array as a pointer
     * to its first element, and a {@code short} or a {@code char} as 32 bits.
     *
     * @param kernel from {@link #generateKernel} or {@link InstalledKernel#getHandle}
     * @param dimX the number of items; nothing runs if it is zero or negative
     * @param args the receiver of an instance method, then the arguments, with each primitive in its own type's box
     * @param allocBytesPerWorkitem how much each item may allocate on the device, which is not negative
     * @throws NullPointerException if the receiver or a primitive is null
     * @throws IllegalArgumentException if the arguments do not fit in number or type, or the handle is unknown
     * @throws IllegalStateException if the kernel has been invalidated
     * @throws OffloadException if Okra fails, or an item reaches code that does not compile
     */
    public static native void executeKernelVoid1D(long kernel, int dimX, Object[] args, int allocBytesPerWorkitem);
}
