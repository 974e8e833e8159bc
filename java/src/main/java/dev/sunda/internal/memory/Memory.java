package dev.sunda.internal.memory;

import dev.sunda.internal.Trusted;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;

/**
 * Fields and elements by their offsets, whatever their class, through the JDK's internal {@code Unsafe}. The JIT
 * compiles a call of a constant method handle to the access itself.
 *
 * <p>Nothing is checked here. The holder must have a value of that very type at the offset.
 */
public final class Memory {
    private static final Object UNSAFE = unsafe();

    private static final MethodHandle GET_BYTE = find("getByte", byte.class, Object.class, long.class);
    private static final MethodHandle GET_SHORT = find("getShort", short.class, Object.class, long.class);
    private static final MethodHandle GET_INT = find("getInt", int.class, Object.class, long.class);
    private static final MethodHandle GET_LONG = find("getLong", long.class, Object.class, long.class);
    private static final MethodHandle GET_REFERENCE = find("getReference", Object.class, Object.class, long.class);
    private static final MethodHandle PUT_BYTE = setter("putByte", byte.class);
    private static final MethodHandle PUT_SHORT = setter("putShort", short.class);
    private static final MethodHandle PUT_INT = setter("putInt", int.class);
    private static final MethodHandle PUT_LONG = setter("putLong", long.class);
    private static final MethodHandle PUT_REFERENCE = setter("putReference", Object.class);
    private static final MethodHandle ALLOCATE = find("allocateInstance", Object.class, Class.class);
    private static final MethodHandle ALLOCATE_ARRAY =
            find("allocateUninitializedArray", Object.class, Class.class, int.class);
    private static final MethodHandle COPY =
            find("copyMemory", void.class, Object.class, long.class, Object.class, long.class, long.class);

    public static byte getByte(Object holder, long offset) {
        try {
            return (byte) GET_BYTE.invokeExact(holder, offset);
        } catch (Throwable thrown) {
            throw unchecked(thrown);
        }
    }

    public static short getShort(Object holder, long offset) {
        try {
            return (short) GET_SHORT.invokeExact(holder, offset);
        } catch (Throwable thrown) {
            throw unchecked(thrown);
        }
    }

    public static int getInt(Object holder, long offset) {
        try {
            return (int) GET_INT.invokeExact(holder, offset);
        } catch (Throwable thrown) {
            throw unchecked(thrown);
        }
    }

    public static long getLong(Object holder, long offset) {
        try {
            return (long) GET_LONG.invokeExact(holder, offset);
        } catch (Throwable thrown) {
            throw unchecked(thrown);
        }
    }

    public static Object getReference(Object holder, long offset) {
        try {
            return GET_REFERENCE.invokeExact(holder, offset);
        } catch (Throwable thrown) {
            throw unchecked(thrown);
        }
    }

    public static void putByte(Object holder, long offset, byte value) {
        try {
            PUT_BYTE.invokeExact(holder, offset, value);
        } catch (Throwable thrown) {
            throw unchecked(thrown);
        }
    }

    public static void putShort(Object holder, long offset, short value) {
        try {
            PUT_SHORT.invokeExact(holder, offset, value);
        } catch (Throwable thrown) {
            throw unchecked(thrown);
        }
    }

    public static void putInt(Object holder, long offset, int value) {
        try {
            PUT_INT.invokeExact(holder, offset, value);
        } catch (Throwable thrown) {
            throw unchecked(thrown);
        }
    }

    public static void putLong(Object holder, long offset, long value) {
        try {
            PUT_LONG.invokeExact(holder, offset, value);
        } catch (Throwable thrown) {
            throw unchecked(thrown);
        }
    }

    public static void putReference(Object holder, long offset, Object value) {
        try {
            PUT_REFERENCE.invokeExact(holder, offset, value);
        } catch (Throwable thrown) {
            throw unchecked(thrown);
        }
    }

    /** Runs no constructor. */
    public static Object allocate(Class<?> type) {
        try {
            return ALLOCATE.invokeExact(type);
        } catch (Throwable thrown) {
            throw unchecked(thrown);
        }
    }

    /** Its elements may hold anything. */
    public static Object allocateLongs(int length) {
        try {
            return ALLOCATE_ARRAY.invokeExact((Class<?>) long.class, length);
        } catch (Throwable thrown) {
            throw unchecked(thrown);
        }
    }

    /** Both must be arrays of primitives. */
    public static void copy(Object from, long fromOffset, Object to, long toOffset, long bytes) {
        try {
            COPY.invokeExact(from, fromOffset, to, toOffset, bytes);
        } catch (Throwable thrown) {
            throw unchecked(thrown);
        }
    }

    /** The holder of a static field is its declaring class. */
    public static long offsetOf(Field field) {
        return ask(Modifier.isStatic(field.getModifiers()) ? "staticFieldOffset" : "objectFieldOffset", field);
    }

    public static long firstElementOffset(Class<?> arrayClass) {
        return ask("arrayBaseOffset", arrayClass);
    }

    public static long elementStride(Class<?> arrayClass) {
        return ask("arrayIndexScale", arrayClass);
    }

    static MethodHandle find(String name, Class<?> result, Class<?>... parameters) {
        try {
            return Trusted.LOOKUP.bind(UNSAFE, name, MethodType.methodType(result, parameters));
        } catch (ReflectiveOperationException missing) {
            throw unchecked(missing);
        }
    }

    static RuntimeException unchecked(Throwable thrown) {
        if (thrown instanceof Error error) {
            throw error;
        }
        return thrown instanceof RuntimeException exception ? exception : new IllegalStateException(thrown);
    }

    private static MethodHandle setter(String name, Class<?> type) {
        return find(name, void.class, Object.class, long.class, type);
    }

    /** Whether the answer is an int or a long depends on the JDK. */
    private static long ask(String name, Object subject) {
        try {
            MethodHandle method = Trusted.LOOKUP.unreflect(UNSAFE.getClass().getMethod(name, subject.getClass()));
            return (long) method.invoke(UNSAFE, subject);
        } catch (Throwable thrown) {
            throw unchecked(thrown);
        }
    }

    private static Object unsafe() {
        try {
            Class<?> type = Class.forName("jdk.internal.misc.Unsafe");
            return Trusted.LOOKUP.findStatic(type, "getUnsafe", MethodType.methodType(type)).invoke();
        } catch (Throwable thrown) {
            throw unchecked(thrown);
        }
    }

    private Memory() {}
}
