package dev.sunda.internal.device;

import dev.sunda.OffloadException;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.loader.NativeLibrary;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Optional;

/** What lies between {@code HsailBackend} and the native library, in both directions. */
public final class HsailKernels {
    private static final int NO_AXIS = -1, AXIS_X = 0;

    /** Why the device counts as not initialised, after trying to initialise it. */
    public static Optional<String> absence() {
        return Okra.DRIVER.open(0);
    }

    /** The native library calls this too. */
    public static boolean initialize() {
        return absence().isEmpty();
    }

    /** Throws with the reason unless the device can be initialised. The native library calls this too. */
    static void requireDevice() {
        absence().ifPresent(reason -> {
            throw new OffloadException("the HSAIL device is not initialised: " + reason);
        });
    }

    /** Returns a method's HSAIL, which needs no device. */
    public static String compile(Method method) {
        NativeLibrary.load(true);
        return compile(method, null);
    }

    /** Compiles and loads a method, and returns its handle. */
    public static long install(Method method) {
        requireDevice();
        long[] handle = {0};
        compile(method, handle);
        return handle[0];
    }

    private static String compile(Method method, long[] handle) {
        Class<?> owner = method.getDeclaringClass();
        Class<?>[] parameters = method.getParameterTypes();
        String name = owner.getName() + "." + method.getName();
        if (method.getReturnType() != void.class) {
            throw new IllegalArgumentException(
                    "an HSAIL kernel is void, but " + name + " returns " + method.getReturnType().getTypeName());
        }
        int last = parameters.length - 1;
        boolean variesByItem = last >= 0 && (parameters[last] == int.class || !parameters[last].isPrimitive());
        int[] axes = new int[parameters.length];
        Arrays.setAll(axes, position -> position == last && variesByItem ? AXIS_X : NO_AXIS);
        String descriptor = MethodType.methodType(void.class, parameters).toMethodDescriptorString();
        boolean isStatic = Modifier.isStatic(method.getModifiers());
        String dumpDirectory = Settings.current().dumpDirectory();
        return compile(owner, method.getName(), descriptor, isStatic, parameters, axes, dumpDirectory, handle);
    }

    /** Throws with the reason unless a kernel can be launched. */
    public static void requireValid(long kernel) {
        NativeLibrary.load(true);
        check(kernel);
    }

    public static native boolean isValid(long kernel);

    /** Makes a handle stale, if it is not already. */
    public static native void release(long kernel);

    private static native void check(long kernel);

    /** Returns the HSAIL. Unless {@code handle} is null, it loads that and stores the handle there. */
    private static native String compile(
            Class<?> owner, String name, String descriptor, boolean isStatic, Class<?>[] parameters, int[] axes,
            String dumpDirectory, long[] handle);

    private HsailKernels() {}
}
