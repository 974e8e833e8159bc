package dev.sunda.internal.device;

import dev.sunda.OffloadException;
import dev.sunda.internal.Native;
import dev.sunda.internal.loader.NativeLibrary;
import java.lang.ref.Cleaner;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Objects;
import java.util.Set;

/** The arrays that one {@code Resident} names, and the checks on its arguments. */
public final class ResidentScope {
    private static final Cleaner CLEANER = Cleaner.create();

    /** The arguments and all the arrays inside them. It is replaced when the scope closes, and never changed. */
    private volatile Set<Object> named = newIdentitySet();

    /** The arrays of primitives among those, or null once the scope is closed. */
    private Object[] leaves;

    private Cleaner.Cleanable cleanable;

    /** The scope is closed when its owner is collected, if not before. */
    public static ResidentScope open(Object[] arrays, Object owner) {
        ResidentScope scope = new ResidentScope();
        Set<Object> leaves = newIdentitySet();
        if (isNested(Objects.requireNonNull(arrays, "arrays"))) {
            collect(arrays, leaves, scope.named);
        } else {
            for (int position = 0; position < arrays.length; position++) {
                collect(checked(arrays, position), leaves, scope.named);
            }
        }
        scope.leaves = leaves.toArray();
        Residency.add(scope);
        synchronized (scope) {
            scope.cleanable = CLEANER.register(owner, scope::closeForgotten);
        }
        return scope;
    }

    public synchronized void fetch(Object[] arrays) {
        Residency.fetch(select(arrays));
    }

    public synchronized void update(Object[] arrays) {
        Residency.update(select(arrays));
    }

    /** Whoever closes second waits until the arrays are back. */
    public synchronized void close() {
        if (leaves == null) {
            return;
        }
        try {
            Residency.remove(this);
        } finally {
            leaves = null;
            named = Set.of();
            cleanable.clean();
        }
    }

    Object[] leaves() {
        return leaves;
    }

    boolean names(Object array) {
        return named.contains(array);
    }

    private synchronized void closeForgotten() {
        if (leaves == null) {
            return;
        }
        String message = "a Resident was never closed, so the collector has closed it";
        try {
            close();
        } catch (OffloadException failure) {
            message += ": " + failure.getMessage();
        }
        if (NativeLibrary.isLoaded()) {
            Native.warn(message);
        }
    }

    /** A lone nested array arrives as the list of arguments itself, so one with no rows does not mean all. */
    private Object[] select(Object[] arrays) {
        Objects.requireNonNull(arrays, "arrays");
        if (leaves == null) {
            throw new IllegalStateException("the scope is closed");
        }
        Set<Object> selected = newIdentitySet();
        if (isNested(arrays)) {
            select(arrays, 0, selected);
        } else if (arrays.length == 0) {
            return leaves;
        } else {
            for (int position = 0; position < arrays.length; position++) {
                select(checked(arrays, position), position, selected);
            }
        }
        return selected.toArray();
    }

    /** A nested array that was named stands for the rows that it has now. */
    private void select(Object array, int position, Set<Object> selected) {
        if (names(array)) {
            collect(array, selected, newIdentitySet());
        } else if (array instanceof Object[] rows) {
            for (Object row : rows) {
                if (row != null) {
                    select(row, position, selected);
                }
            }
        } else {
            String type = array.getClass().getTypeName();
            throw new IllegalArgumentException("this scope does not name the " + type + " of argument " + position);
        }
    }

    private static void collect(Object array, Set<Object> leaves, Set<Object> seen) {
        if (array == null || !seen.add(array)) {
            return;
        }
        if (array instanceof Object[] rows) {
            for (Object row : rows) {
                collect(row, leaves, seen);
            }
        } else {
            leaves.add(array);
        }
    }

    private static Object checked(Object[] arrays, int position) {
        Object array = Objects.requireNonNull(arrays[position], () -> "argument " + position + " is null");
        if (!holdsPrimitives(array.getClass())) {
            throw notAnArray(array, position);
        }
        return array;
    }

    /** Whether the list of arguments is itself one nested array, as a lone {@code float[][]} is. */
    private static boolean isNested(Object[] arrays) {
        if (arrays.getClass() != Object[].class && !holdsPrimitives(arrays.getClass())) {
            throw notAnArray(arrays, 0);
        }
        return arrays.getClass() != Object[].class;
    }

    private static boolean holdsPrimitives(Class<?> type) {
        return type.isArray() && (type.componentType().isPrimitive() || holdsPrimitives(type.componentType()));
    }

    private static IllegalArgumentException notAnArray(Object argument, int position) {
        return new IllegalArgumentException("argument " + position + " is of type " + argument.getClass().getTypeName()
                + ", but only arrays of primitives, and nested arrays of them, can be resident");
    }

    private static Set<Object> newIdentitySet() {
        return Collections.newSetFromMap(new IdentityHashMap<>());
    }

    private ResidentScope() {}
}
