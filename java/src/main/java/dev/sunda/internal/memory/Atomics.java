package dev.sunda.internal.memory;

import java.lang.invoke.MethodHandle;

/** The atomic half of {@link Memory}. It is apart because few kernels need it, and each handle is slow to link. */
public final class Atomics {
    private static final MethodHandle BYTE = find("compareAndSetByte", byte.class);
    private static final MethodHandle SHORT = find("compareAndSetShort", short.class);
    private static final MethodHandle INT = find("compareAndSetInt", int.class);
    private static final MethodHandle LONG = find("compareAndSetLong", long.class);
    private static final MethodHandle REFERENCE = find("compareAndSetReference", Object.class);

    public static boolean compareAndSet(Object holder, long offset, byte expected, byte value) {
        try {
            return (boolean) BYTE.invokeExact(holder, offset, expected, value);
        } catch (Throwable thrown) {
            throw Memory.unchecked(thrown);
        }
    }

    public static boolean compareAndSet(Object holder, long offset, short expected, short value) {
        try {
            return (boolean) SHORT.invokeExact(holder, offset, expected, value);
        } catch (Throwable thrown) {
            throw Memory.unchecked(thrown);
        }
    }

    public static boolean compareAndSet(Object holder, long offset, int expected, int value) {
        try {
            return (boolean) INT.invokeExact(holder, offset, expected, value);
        } catch (Throwable thrown) {
            throw Memory.unchecked(thrown);
        }
    }

    public static boolean compareAndSet(Object holder, long offset, long expected, long value) {
        try {
            return (boolean) LONG.invokeExact(holder, offset, expected, value);
        } catch (Throwable thrown) {
            throw Memory.unchecked(thrown);
        }
    }

    public static boolean compareAndSet(Object holder, long offset, Object expected, Object value) {
        try {
            return (boolean) REFERENCE.invokeExact(holder, offset, expected, value);
        } catch (Throwable thrown) {
            throw Memory.unchecked(thrown);
        }
    }

    private static MethodHandle find(String name, Class<?> type) {
        return Memory.find(name, boolean.class, Object.class, long.class, type, type);
    }

    private Atomics() {}
}
