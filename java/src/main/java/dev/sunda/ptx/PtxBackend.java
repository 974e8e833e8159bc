package dev.sunda.ptx;

import dev.sunda.OffloadException;
import dev.sunda.internal.device.Cuda;
import dev.sunda.internal.device.PtxKernels;
import dev.sunda.internal.loader.NativeLibrary;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * Compiles a Java method to PTX and launches it on an NVIDIA card, or launches PTX that you wrote. Arrays are not
 * copied: they are pinned, and mapped into the card's address space.
 *
 * <pre>{@code
 * static void scale(@ParallelOver(dimension = X) float[] values, float factor, @Warp(dimension = X) int i) {
 *     values[i] *= factor;
 * }
 *
 * PtxBackend backend = PtxBackend.instance();
 * if (backend.isDeviceInitialized()) {
 *     Method method = Example.class.getDeclaredMethod("scale", float[].class, float.class, int.class);
 *     InstalledKernel scale = backend.installKernel(backend.compileKernel(method, true));
 *     scale.executeVarargs(values, 2f);
 * }
 * }</pre>
 *
 * <p>A kernel is loaded on card N if {@code sunda.device} is {@code ptx:N}, and otherwise on the first. With
 * {@code -Dgraal.ptx.omitDeviceInit=true} no driver is touched and the device is reported as initialised, so that PTX
 * can be generated anywhere.
 *
 * <p>The native methods throw {@link UnsatisfiedLinkError} where Sunda's native library cannot be loaded. The others
 * report that as a device that is not initialised.
 */
public final class PtxBackend {
    private static final PtxBackend INSTANCE = new PtxBackend();

    static {
        // The native methods need the library, whose absence is reported only by the others.
        NativeLibrary.absence();
    }

    private final List<InstalledKernel> installed = new ArrayList<>();

    private PtxBackend() {}

    /**
     * Gives the back end, having tried to initialise the device.
     *
     * @return the one instance, even if there is no driver or no card
     */
    public static PtxBackend instance() {
        PtxKernels.initialize();
        return INSTANCE;
    }

    /**
     * Tells whether kernels can be loaded.
     *
     * @return false without the native library, a driver or a card, and after {@link #destroyContext}
     */
    public boolean isDeviceInitialized() {
        return PtxKernels.initialize();
    }

    /**
     * Tells why the device is not initialised.
     *
     * @return the reason, or nothing if it is initialised
     */
    public Optional<String> getInitializationFailure() {
        return PtxKernels.absence();
    }

    /**
     * Counts the card's cores.
     *
     * @return its multiprocessors times the single-precision cores of each, or 0 without a device
     */
    public int getAvailableProcessors() {
        return NativeLibrary.isLoaded() ? getAvailableProcessors0() : 0;
    }

    /**
     * Compiles a static or instance method, of any visibility, without initialising its class. That very method runs,
     * even on a receiver that overrides it.
     *
     * @param method the code of one thread, which may use what a lambda given to {@code Sunda.forEach} may
     * @param makeBinary whether to load the PTX on the card as well, so that it can be installed; nothing is loaded
     *     under {@code graal.ptx.omitDeviceInit}
     * @return the PTX, and its handle if it was loaded
     * @throws IllegalArgumentException if {@link Warp} or {@link ParallelOver} is on a parameter of the wrong type
     * @throws OffloadException if the method does not compile, or is to be loaded and cannot be
     */
    public CompiledKernel compileKernel(Method method, boolean makeBinary) {
        Signature signature = Signature.of(Objects.requireNonNull(method, "method"));
        PtxKernels.Compiled code = PtxKernels.compile(method, signature.warpAxes(), makeBinary && !Cuda.isOmitted());
        CompiledKernel compiled = new CompiledKernel(method, signature, code.text(), code.handle());
        if (code.handle() != 0) {
            PtxKernels.releaseAfter(compiled, code.handle());
        }
        return compiled;
    }

    /**
     * Makes a compiled method launchable, and keeps it loaded until it is invalidated. Kernels that have become invalid
     * are forgotten.
     *
     * @param compiled from {@link #compileKernel}, with {@code makeBinary}
     * @return the kernel
     * @throws IllegalArgumentException if {@code compiled} was not loaded
     * @throws IllegalStateException if it has been invalidated
     * @throws OffloadException if the context has been destroyed
     */
    public InstalledKernel installKernel(CompiledKernel compiled) {
        if (Objects.requireNonNull(compiled, "compiled").getHandle() == 0) {
            throw new IllegalArgumentException(compiled.signature().name() + " is not loaded: it was compiled without"
                    + " makeBinary, or under graal.ptx.omitDeviceInit");
        }
        return install(new InstalledKernel(compiled.getHandle(), compiled.signature(), compiled));
    }

    /**
     * Makes PTX that you wrote launchable. It gets its arguments in order, each array as a pointer to its first
     * element, and last, if it has a result, the address at which to store that.
     *
     * <pre>{@code
     * long handle = PtxBackend.generateKernel(ptx.getBytes(US_ASCII), "negate");
     * backend.installKernel(handle, methodType(void.class, int[].class)).executeParallel(data.length, 1, 1, data);
     * }</pre>
     *
     * @param handle from {@link #generateKernel}
     * @param type the entry's parameters and result, which are primitives and arrays of primitives
     * @return the kernel
     * @throws IllegalArgumentException if no kernel ever had this handle, or it is a {@link CompiledKernel}'s
     * @throws IllegalStateException if the kernel has been invalidated
     * @throws OffloadException if the context has been destroyed
     */
    public InstalledKernel installKernel(long handle, MethodType type) {
        Signature signature = Signature.of(Objects.requireNonNull(type, "type"));
        if (PtxKernels.requireValid(handle)) {
            throw new IllegalArgumentException("this is the handle of a compiled method, which lasts only as long as"
                    + " its CompiledKernel: install that instead");
        }
        return install(new InstalledKernel(handle, signature, null));
    }

    private synchronized InstalledKernel install(InstalledKernel kernel) {
        installed.removeIf(other -> !other.isValid());
        PtxKernels.requireValid(kernel.getHandle());
        installed.add(kernel);
        return kernel;
    }

    /**
     * Tells how a call of the function at {@link #getLaunchKernelAddress} failed, if it was given no {@code JNIEnv} in
     * which to throw. Such a call logs its failure and returns 0.
     *
     * @return the exception of this thread's latest such failure, once, and nothing until there is another
     */
    public Optional<Throwable> takeLaunchFailure() {
        return PtxKernels.takeFailure();
    }

    /**
     * Loads the driver and retains the card's primary context, if that has not been done. The first success registers
     * a shutdown hook, named {@code PTXShutdown}, that destroys the context.
     *
     * @return the same as {@link #isDeviceInitialized}
     */
    public static native boolean initialize();

    /**
     * Loads PTX that you wrote. It stays loaded until it is installed and invalidated, or the context is destroyed.
     *
     * @param targetCode the text of a module with 64-bit addresses
     * @param name the entry to launch
     * @return a handle, which is never 0
     * @throws OffloadException if there is no device or no such entry, or with the driver's log if it refuses the text
     */
    public static native long generateKernel(byte[] targetCode, String name);

    /**
     * Gives the address of the C function through which every kernel of this class is launched.
     *
     * <pre>
     * jlong launch(JNIEnv*, jlong kernel, jint dimX, jint dimY, jint dimZ, jlong buffer, jint bufferSize,
     *              jint objectCount, jlong objectOffsets, jlong pinnedObjects, jint encodedReturnSize)
     * </pre>
     *
     * <p>The buffer holds the receiver and the parameters, each aligned to its own size, is padded to 8 bytes, and has
     * 8 more if there is a result. A reference is a JNI reference, and {@code objectOffsets} is an
     * {@code int[objectCount]} of where those lie. {@code encodedReturnSize} is 0 for void, the size of a primitive, or
     * negative for a reference. The result is a primitive's bits, with zeros above them, or a new local reference.
     *
     * <p>The {@code JNIEnv} may be null if there are no references; see {@link #takeLaunchFailure}. The function calls
     * the JVM, so a downcall to it must not be critical.
     *
     * @return an address that is valid while this class is loaded
     */
    public static native long getLaunchKernelAddress();

    /**
     * Counts the card's cores.
     *
     * @return the same as {@link #getAvailableProcessors}
     */
    public static native int getAvailableProcessors0();

    /**
     * Ends this process's use of NVIDIA cards through Sunda, for good. Running launches throw at their next slice, and
     * later ones at once. Kernels and memory are freed and the contexts released, unless a launch is still running
     * after a second. A second call does no harm.
     */
    public static native void destroyContext();
}
