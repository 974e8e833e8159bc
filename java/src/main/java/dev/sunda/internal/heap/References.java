package dev.sunda.internal.heap;

import static dev.sunda.internal.heap.Numbering.CHUNK;

import dev.sunda.internal.heap.Schema.Access;
import dev.sunda.internal.memory.Atomics;
import dev.sunda.internal.memory.Memory;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Array;
import java.util.Arrays;

/**
 * Turns the numbers that a kernel left into objects. A new object is made when it is first asked for, and filled from a
 * list of work, so no chain of them is too long. Every number and class is checked, whatever the kernel did.
 */
final class References {
    private final Walk walk;

    /** By zone, and then in chunks by place. */
    private final Object[][][] made;

    private final Classes[] allocated;

    /** Pairs of a zone and a number, whose objects are made but not filled. */
    private int[] unfilled = new int[16];

    private int unfilledEnd;

    References(Walk walk, int zones) {
        this.walk = walk;
        made = new Object[zones][][];
        allocated = new Classes[zones];
    }

    /** An object that is complete, and safe to publish. */
    Object resolve(int zone, int number, Class<?> type) {
        Object object = find(zone, number, type);
        if (unfilledEnd > 0) {
            while (unfilledEnd > 0) {
                unfilledEnd -= 2;
                fill(unfilled[unfilledEnd], unfilled[unfilledEnd + 1]);
            }
            VarHandle.storeStoreFence();
        }
        return object;
    }

    /** Writes back one reference. Returns false if the items relied on a value that is no longer there. */
    boolean change(Object holder, long offset, Class<?> type, Access access, int before, int after) {
        Object value = resolve(access.target(), after, type);
        if (value == null && after != 0) {
            return true;
        }
        if (access.isAtomic()) {
            return Atomics.compareAndSet(holder, offset, resolve(access.target(), before, Object.class), value);
        }
        Memory.putReference(holder, offset, value);
        return true;
    }

    /** The object may not be filled yet. If there is none of this type, the walk fails and the result is null. */
    Object find(int zone, int number, Class<?> type) {
        if (number == 0) {
            return null;
        }
        Object object = zone == Schema.NO_ZONE || number < 0 ? null : lookUp(zone, number);
        if (!type.isInstance(object)) {
            walk.fail("a kernel left something other than a " + type.getTypeName() + " where one belongs");
            return null;
        }
        return object;
    }

    private Object lookUp(int id, int number) {
        Zone zone = walk.zone(id);
        int place = number - zone.objects.count();
        if (place < 0) {
            return zone.objects.object(number);
        }
        if (!zone.allocates() || number >= zone.classes.length) {
            return null;
        }
        if (made[id] == null) {
            made[id] = new Object[(zone.classes.length - zone.objects.count()) / CHUNK + 1][];
            allocated[id] = new Classes(zone.plan.allocated());
        }
        Object[] chunk = made[id][place / CHUNK];
        if (chunk == null) {
            chunk = made[id][place / CHUNK] = new Object[CHUNK];
        }
        Object known = chunk[place % CHUNK];
        return known != null ? known : (chunk[place % CHUNK] = make(id, zone, number));
    }

    private Object make(int id, Zone zone, int number) {
        Class<?> type = allocated[id].withId(zone.classes.ints()[number]);
        if (type == null || type.isArray() && !hasItsElements(zone, number, Kind.ofElements(type))) {
            return null;
        }
        Object object = type.isArray()
                ? Array.newInstance(type.getComponentType(), zone.lengths.ints()[number])
                : Memory.allocate(type);
        if (unfilledEnd == unfilled.length) {
            unfilled = Arrays.copyOf(unfilled, 2 * unfilledEnd);
        }
        unfilled[unfilledEnd++] = id;
        unfilled[unfilledEnd++] = number;
        return object;
    }

    private static boolean hasItsElements(Zone zone, int number, Kind kind) {
        long length = zone.lengths.ints()[number], start = zone.starts.ints()[number];
        Buffer buffer = zone.newElements(kind);
        long last = start + (length - 1) * Walk.INTERLEAVED;
        return length == 0 || length > 0 && (buffer == null || start >= 0 && last < buffer.length);
    }

    private void fill(int id, int number) {
        Zone zone = walk.zone(id);
        Object object = lookUp(id, number);
        if (object.getClass().isArray()) {
            fillArray(zone, object, zone.starts.ints()[number]);
            return;
        }
        for (int index = 0; index < zone.fields.size(); index++) {
            zone.fields.get(index).initialize(object, number);
        }
    }

    private void fillArray(Zone zone, Object array, int start) {
        Kind kind = Kind.ofElements(array.getClass());
        Buffer buffer = zone.newElements(kind);
        int length = buffer == null ? 0 : Array.getLength(array);
        if (array instanceof Object[] elements) {
            int target = zone.access(kind).target();
            Class<?> type = array.getClass().getComponentType();
            for (int index = 0; index < length; index++) {
                elements[index] = find(target, buffer.ints()[start + index * Walk.INTERLEAVED], type);
            }
        } else {
            for (int index = 0; index < length; index++) {
                kind.store(array, kind.offsetOf(index), buffer.get(start + index * Walk.INTERLEAVED));
            }
        }
    }
}
