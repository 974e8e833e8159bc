package dev.sunda.internal.device;

import dev.sunda.OffloadException;
import dev.sunda.internal.Native;
import dev.sunda.internal.launch.KernelCache;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.loader.NativeLibrary;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Optional;

/** What lies between {@code PtxBackend} and the native library, in both directions. */
public final class PtxKernels {
    /** A method's PTX, and its handle if it was loaded, or else 0. */
    public record Compiled(String text, long handle) {}

    private static final ThreadLocal<Throwable> FAILURE = new ThreadLocal<>();

    /** Why the device counts as not initialised, after trying to initialise it. */
    public static Optional<String> absence() {
        return NativeLibrary.absence()
                .or(() -> Cuda.isOmitted() ? Optional.empty() : Cuda.DRIVER.open(Cuda.selectedCard()));
    }

    /** The native library calls this too. */
    public static boolean initialize() {
        return absence().isEmpty();
    }

    /**
     * Compiles a method, and loads it if asked.
     *
     * @param warpAxes for each parameter, the axis whose index replaces it, or -1
     */
    public static Compiled compile(Method method, int[] warpAxes, boolean load) {
        NativeLibrary.load(true);
        int card = load ? openCard() : Native.NO_CARD;
        Class<?>[] parameters = method.getParameterTypes();
        String descriptor = MethodType.methodType(method.getReturnType(), parameters).toMethodDescriptorString();
        boolean isStatic = Modifier.isStatic(method.getModifiers());
        long[] handle = {0};
        String text = compile(
                method.getDeclaringClass(), method.getName(), descriptor, isStatic, parameters, warpAxes, card,
                Settings.current().dumpDirectory(), handle);
        return new Compiled(text, handle[0]);
    }

    /**
     * Launches a kernel and returns its boxed result, or null if there is none or no thread ran.
     *
     * @param values one of exactly each parameter's type
     */
    public static Object launch(long kernel, int[] extents, MethodType type, Object[] values) {
        long[] words = new long[values.length];
        for (int index = 0; index < words.length; index++) {
            words[index] = type.parameterType(index).isPrimitive() ? toBits(values[index]) : 0;
        }
        Object[] reference = {null};
        String descriptor = type.erase().toMethodDescriptorString();
        long bits = launch(kernel, extents[0], extents[1], extents[2], descriptor, words, values, reference);
        if (extents[0] <= 0 || extents[1] <= 0 || extents[2] <= 0) {
            return null;
        }
        return type.returnType().isPrimitive() ? fromBits(type.returnType(), bits) : reference[0];
    }

    private static long toBits(Object boxed) {
        if (boxed instanceof Boolean value) {
            return value ? 1 : 0;
        } else if (boxed instanceof Character value) {
            return value;
        } else if (boxed instanceof Float value) {
            return Float.floatToRawIntBits(value);
        } else if (boxed instanceof Double value) {
            return Double.doubleToRawLongBits(value);
        }
        return ((Number) boxed).longValue();
    }

    private static Object fromBits(Class<?> primitive, long bits) {
        return switch (primitive.descriptorString()) {
            case "Z" -> Boolean.valueOf(bits != 0);
            case "B" -> Byte.valueOf((byte) bits);
            case "C" -> Character.valueOf((char) bits);
            case "S" -> Short.valueOf((short) bits);
            case "I" -> Integer.valueOf((int) bits);
            case "J" -> Long.valueOf(bits);
            case "F" -> Float.valueOf(Float.intBitsToFloat((int) bits));
            case "D" -> Double.valueOf(Double.longBitsToDouble(bits));
            default -> null;
        };
    }

    /** Releases a kernel once its owner is unreachable. */
    public static void releaseAfter(Object owner, long kernel) {
        KernelCache.CLEANER.register(owner, () -> release(kernel));
    }

    /** Throws with the reason unless a kernel can be launched, and returns whether it is a compiled method. */
    public static boolean requireValid(long kernel) {
        NativeLibrary.load(true);
        return check(kernel);
    }

    /** Returns, and forgets, what the native library last gave to {@link #keepFailure} on this thread. */
    public static Optional<Throwable> takeFailure() {
        Optional<Throwable> failure = Optional.ofNullable(FAILURE.get());
        FAILURE.remove();
        return failure;
    }

    /** For the native library: a launch failed and could not throw. Returns what to log. */
    static String keepFailure(Throwable failure) {
        FAILURE.set(failure);
        return failure.toString();
    }

    /** For the native library: returns the card for new kernels, or throws with the reason that there is none. */
    static int openCard() {
        int card = Cuda.selectedCard();
        Cuda.DRIVER.open(card).ifPresent(reason -> {
            throw new OffloadException("the PTX device is not initialised: " + reason);
        });
        return card;
    }

    /** For the native library: returns the card to describe, which may be too old to use or absent, or -1. */
    static int listedCard() {
        initialize();
        return Cuda.isOmitted() || Cuda.DRIVER.isShutDown() ? Native.NO_CARD : Cuda.selectedCard();
    }

    /** For the native library. */
    static void destroy() {
        Cuda.DRIVER.shutDown();
    }

    /** The name of the entry in every module that Sunda writes. */
    public static native String entryName();

    public static native boolean isValid(long kernel);

    /** Makes a handle stale, if it is not already. */
    public static native void release(long kernel);

    private static native boolean check(long kernel);

    /** Returns the PTX. Unless the card is -1, it loads that and stores the handle in {@code handle[0]}. */
    private static native String compile(
            Class<?> owner, String name, String descriptor, boolean isStatic, Class<?>[] parameters, int[] warpAxes,
            int card, String dumpDirectory, long[] handle);

    /**
     * Fills a buffer, each slot from {@code words} or {@code values} as the descriptor says, and calls the launch
     * function. A result that is a reference goes into {@code reference[0]}.
     */
    private static native long launch(
            long kernel, int dimX, int dimY, int dimZ, String descriptor, long[] words, Object[] values,
            Object[] reference);

    private PtxKernels() {}
}
