package dev.sunda.internal.memory;

import java.lang.invoke.MethodHandle;
import java.lang.reflect.Array;

/**
 * The downcall in which {@code src/jvm/heap/critical.rs} keeps the collector away, on JDK 22 and later. The foreign
 * function API is reached by reflection, since Sunda is compiled for JDK 17.
 */
final class CriticalCall {
    private static volatile MethodHandle function;

    /** The address is that of a C function that takes a pointer and returns nothing. */
    static void link(long address) throws ReflectiveOperationException {
        Class<?> linker = foreign("Linker"), option = foreign("Linker$Option"), layout = foreign("MemoryLayout");
        Class<?> segment = foreign("MemorySegment"), descriptor = foreign("FunctionDescriptor");
        Object parameters = only(layout, foreign("ValueLayout").getField("JAVA_LONG").get(null));
        Object options = only(option, option.getMethod("critical", boolean.class).invoke(null, false));
        function = (MethodHandle) linker.getMethod("downcallHandle", segment, descriptor, option.arrayType()).invoke(
                linker.getMethod("nativeLinker").invoke(null),
                segment.getMethod("ofAddress", long.class).invoke(null, address),
                descriptor.getMethod("ofVoid", layout.arrayType()).invoke(null, parameters),
                options);
    }

    static void call(long argument) throws Throwable {
        function.invokeExact(argument);
    }

    private static Class<?> foreign(String name) throws ClassNotFoundException {
        return Class.forName("java.lang.foreign.".concat(name));
    }

    private static Object only(Class<?> type, Object element) {
        Object array = Array.newInstance(type, 1);
        Array.set(array, 0, element);
        return array;
    }

    private CriticalCall() {}
}
