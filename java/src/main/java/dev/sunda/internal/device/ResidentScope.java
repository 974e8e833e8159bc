package dev.sunda.internal.device;

import dev.sunda.OffloadException;
import dev.sunda.internal.Native;
import dev.sunda.internal.heap.ResidentWalks;
import dev.sunda.internal.loader.NativeLibrary;
import dev.sunda.internal.memory.Views;
import java.lang.ref.Cleaner;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** The data that one {@code Resident} names, and the checks on its arguments. */
public final class ResidentScope {
    private static final Cleaner CLEANER = Cleaner.create();

    /** The arguments and all that they lead to. It is replaced when the scope closes, and never changed. */
    private volatile Set<Object> named;

    /** See {@link Reachable#leftOut}. They may be fetched and updated, which does nothing. */
    private Set<Object> leftOut;

    /** Of those that are named, or null once the scope is closed. */
    private Selection whole;

    /** By view. */
    private final Map<Object, NamedRange> ranges = new IdentityHashMap<>();

    /** See {@link Reachable#isIncomplete}. It then takes any argument for one of its own. */
    private final boolean isIncomplete;

    private Cleaner.Cleanable cleanable;

    /** @param arrays distinct arrays of primitives */
    record Selection(Object[] arrays, Collection<NamedRange> ranges, boolean hasObjects) {}

    /** The scope is closed when its owner is collected, if not before. */
    public static ResidentScope open(Object[] data, Object owner) {
        Reachable reached = new Reachable(Arrays.asList(checked(Objects.requireNonNull(data, "arrays"))), null);
        ResidentScope scope = new ResidentScope(reached);
        try {
            reached.views.forEach(view -> NamedRange.of(view).ifPresent(range -> scope.ranges.put(view, range)));
            Residency.add(scope);
        } catch (RuntimeException | Error failure) {
            scope.ranges.values().forEach(NamedRange::end);
            throw failure;
        }
        synchronized (scope) {
            scope.cleanable = CLEANER.register(owner, scope::closeForgotten);
        }
        try {
            Residency.makeWayFor(scope.whole);
        } catch (OffloadException failure) {
            scope.close();
            throw failure;
        }
        return scope;
    }

    private ResidentScope(Reachable reached) {
        named = reached.all;
        leftOut = reached.leftOut;
        isIncomplete = reached.isIncomplete;
        whole = new Selection(reached.arrays.toArray(), ranges.values(), reached.hasObjects);
    }

    public synchronized void fetch(Object[] data) {
        Residency.fetch(select(data));
    }

    public synchronized void update(Object[] data) {
        Selection selected = select(data);
        Residency.update(selected);
        if (selected.hasObjects) {
            ResidentWalks.dropAll();
        }
    }

    /** Whoever closes second waits until the data is back. */
    public synchronized void close() {
        if (whole == null) {
            return;
        }
        List<Runnable> steps = new ArrayList<>();
        ranges.values().forEach(range -> steps.add(range::end));
        steps.add(() -> Residency.remove(this));
        steps.add(() -> ResidentWalks.dropThoseOf(this));
        try {
            Residency.runAll(steps);
        } finally {
            whole = null;
            named = leftOut = Set.of();
            ranges.clear();
            cleanable.clean();
        }
    }

    Selection whole() {
        return whole;
    }

    boolean names(Object object) {
        return named.contains(object);
    }

    private synchronized void closeForgotten() {
        if (whole == null) {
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

    /** What was named stands for all that it leads to now. */
    private Selection select(Object[] data) {
        Objects.requireNonNull(data, "arrays");
        if (whole == null) {
            throw new IllegalStateException("the scope is closed");
        }
        Object[] arguments = checked(data);
        if (arguments.length == 0) {
            return whole;
        }
        List<Object> selected = new ArrayList<>();
        for (int position = 0; position < arguments.length; position++) {
            select(arguments[position], position, selected);
        }
        Reachable reached = new Reachable(selected, named);
        Set<NamedRange> among = new HashSet<>();
        for (Object view : reached.views) {
            if (ranges.containsKey(view)) {
                among.add(ranges.get(view));
            } else {
                // A field may have been given another view of named memory, which launches keep on the GPU too.
                Views.Extent extent = Views.extentOf(view);
                ranges.values().stream().filter(range -> range.extent.overlaps(extent)).forEach(among::add);
            }
        }
        return new Selection(reached.arrays.toArray(), among, reached.hasObjects);
    }

    private void select(Object argument, int position, List<Object> selected) {
        if (names(argument) || isIncomplete) {
            selected.add(argument);
        } else if (leftOut.contains(argument)) {
            return;
        } else if (argument instanceof Object[] rows && Reachable.holdsPrimitives(rows.getClass())) {
            for (Object row : rows) {
                if (row != null) {
                    select(row, position, selected);
                }
            }
        } else {
            String type = argument.getClass().getTypeName();
            throw new IllegalArgumentException("this scope does not name the " + type + " of argument " + position);
        }
    }

    /** Returns the arguments. A lone array of references, such as a {@code float[][]}, arrives as the list itself. */
    private static Object[] checked(Object[] list) {
        Object[] arguments = list.getClass() == Object[].class ? list : new Object[] {list};
        for (int position = 0; position < arguments.length; position++) {
            if (arguments[position] == null) {
                throw new NullPointerException("argument " + position + " is null");
            }
            if (!Reachable.canBeResident(arguments[position])) {
                throw new IllegalArgumentException("argument " + position + " is of type "
                        + arguments[position].getClass().getTypeName() + ", but only arrays, buffers, segments, the "
                        + "collections of java.util and the program's own objects can be resident");
            }
        }
        return arguments;
    }
}
