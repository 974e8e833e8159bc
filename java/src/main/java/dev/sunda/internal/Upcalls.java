package dev.sunda.internal;

import dev.sunda.internal.launch.Feeding;
import dev.sunda.internal.launch.Wrapper;

/** What the native library asks of Java. It finds these methods by name and descriptor. */
final class Upcalls {
    private static final String LIBRARY_PACKAGE = "dev.sunda.internal.math";

    /** Loads a class as {@code from} would, without initialising it unless it is of Sunda's maths library. */
    static Class<?> findClass(Class<?> from, String internalName) throws ClassNotFoundException {
        String name = internalName.replace('/', '.');
        return Class.forName(name, name.startsWith(LIBRARY_PACKAGE), from.getClassLoader());
    }

    /** Links a class, so that JVMTI lists its members. */
    static void link(Class<?> type) {
        try {
            // Asking an interface for its constructors does not link it.
            if (type.isInterface()) type.getDeclaredFields();
            else type.getDeclaredConstructors();
        } catch (NoClassDefFoundError missingParameterType) {
            // Linking comes first. If that is what failed, JVMTI says so next.
        }
    }

    /** Whether this thread is inside the class's static initialiser. */
    static boolean isInitializing(Class<?> type) {
        return StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
                .walk(frames -> frames.anyMatch(
                        frame -> frame.getDeclaringClass() == type && frame.getMethodName().equals("<clinit>")));
    }

    static void catchUp(Object body, int end) {
        ((Feeding) body).catchUp(end);
    }

    static boolean areNestmates(Class<?> one, Class<?> other) {
        return one.isNestmateOf(other);
    }

    /** Allocates an array of a class, with the given lengths for its first dimensions. */
    static Object newArray(Class<?> type, int[] lengths) {
        Class<?> element = type;
        for (int dimension = 0; dimension < lengths.length; dimension++) {
            element = element.getComponentType();
        }
        return java.lang.reflect.Array.newInstance(element, lengths);
    }

    /** An array of a kernel's parameter type whose first elements are those given: that very array, if it is one. */
    static Object[] elementsFor(Object given, Class<?> type, int count, String kernel) {
        if (!(given instanceof Object[] elements) || elements.length < count) {
            String found =
                    given instanceof Object[] few ? "has " + few.length : "is a " + given.getClass().getTypeName();
            throw new IllegalArgumentException("the last argument of " + kernel + " must be an array of at least "
                    + count + " elements of class " + type.getTypeName() + ", and " + found);
        }
        if (type.arrayType().isInstance(elements)) {
            return elements;
        }
        Object[] typed = (Object[]) java.lang.reflect.Array.newInstance(type, count);
        for (int index = 0; index < count; index++) {
            Object element = elements[index];
            if (element != null && !type.isInstance(element)) {
                throw new IllegalArgumentException("element " + index + " of the last argument of " + kernel
                        + " must be of class " + type.getTypeName() + ", and is a " + element.getClass().getTypeName());
            }
            typed[index] = element;
        }
        return typed;
    }

    static String nameOf(Object body) {
        return Wrapper.nameOf(body);
    }

    static String intern(String text) {
        return text.intern();
    }

    private Upcalls() {}
}
