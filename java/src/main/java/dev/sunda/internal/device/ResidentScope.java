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
        for (Object array : checked(Objects.requireNonNull(arrays, "arrays"))) {
            collect(array, leaves, scope.named);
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

    private Object[] select(Object[] arrays) {
        Objects.requireNonNull(arrays, "arrays");
        if (leaves == null) {
            throw new IllegalStateException("the scope is closed");
        }
        Object[] arguments = checked(arrays);
        Set<Object> selected = newIdentitySet();
        for (int position = 0; position < arguments.length; position++) {
            select(arguments[position], position, selected);
        }
        return arguments.length == 0 ? leaves : selected.toArray();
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

    /** Returns the arguments. A lone nested array, such as a {@code float[][]}, arrives as the list itself. */
    private static Object[] checked(Object[] list) {
        Object[] arguments = list.getClass() == Object[].class ? list : new Object[] {list};
        for (int position = 0; position < arguments.length; position++) {
            if (arguments[position] == null) {
                throw new NullPointerException("argument " + position + " is null");
            }
            Class<?> type = arguments[position].getClass();
            if (!holdsPrimitives(type)) {
                throw new IllegalArgumentException("argument " + position + " is of type " + type.getTypeName()
                        + ", but only arrays of primitives, and nested arrays of them, can be resident");
            }
        }
        return arguments;
    }

    private static boolean holdsPrimitives(Class<?> type) {
        return type.isArray() && (type.componentType().isPrimitive() || holdsPrimitives(type.componentType()));
    }

    private static Set<Object> newIdentitySet() {
        return Collections.newSetFromMap(new IdentityHashMap<>());
    }

    private ResidentScope() {}
}
