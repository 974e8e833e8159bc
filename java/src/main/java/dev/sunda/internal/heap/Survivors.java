package dev.sunda.internal.heap;

import dev.sunda.internal.memory.Memory;
import java.lang.invoke.VarHandle;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.util.Arrays;

/**
 * Gives the heap what a kernel left in its nursery: the references that it stored in old objects, and the new objects
 * that those lead to. It reads the native memory that {@code src/abi/nursery.rs} describes.
 *
 * <p>An object is made when it is first asked for, and filled from a list of work, so no chain of them is too long. A
 * call that has run out of memory may be repeated, and goes on where it stopped.
 */
final class Survivors {
    private static final int HEADER_WORDS = 2, FIRST_CAPACITY = 16;
    private static final long LENGTH_OFFSET = Kind.BYTE.offsetOf(0) - Integer.BYTES;

    private final Object[] classes, roots;

    /**
     * For each class, where its fields start in this array, and then where the last class's end. A field is its offset,
     * and then its size in bytes or the complement of the distance from its object's first word to its shadow.
     */
    private final int[] plan;

    private final long words, shadows;

    /** The objects so far, and their positions. An object's first int becomes the complement of its index here. */
    private Object[] made = new Object[FIRST_CAPACITY];

    private int[] positions = new int[FIRST_CAPACITY], types = new int[FIRST_CAPACITY];
    private int count, filled, stored;

    private Survivors(Object[] classes, int[] plan, Object[] roots, long words, long shadows) {
        this.classes = classes;
        this.plan = plan;
        this.roots = roots;
        this.words = words;
        this.shadows = shadows;
    }

    /**
     * The arrays that {@code src/device/eden} calls blocks. Once this code is hot, the JVM no longer clears them. A
     * collection that comes meanwhile has no need to copy the earlier ones, which are then null.
     */
    static Object[] blocks(int count, int length) {
        Object[] blocks = new Object[count];
        for (int index = 0; index < count; index++) {
            blocks[index] = new WeakReference<>(Memory.allocateLongs(length));
        }
        for (int index = 0; index < count; index++) {
            blocks[index] = ((WeakReference<?>) blocks[index]).get();
        }
        return blocks;
    }

    static Survivors of(Object[] classes, int[] plan, Object[] roots, long words, long shadows) {
        return new Survivors(classes, plan, roots, words, shadows);
    }

    /** Makes the stores at {@code stores} in their order. Each is three ints: its holder, its key and its value. */
    static void store(Survivors survivors, long stores, int count) {
        for (int index = survivors.stored; index < count; survivors.stored = ++index) {
            long at = stores + 3L * Integer.BYTES * index;
            survivors.store(Memory.getInt(null, at), Memory.getInt(null, at + 4), Memory.getInt(null, at + 8));
        }
    }

    /** An object that is complete, and safe to publish. */
    static Object object(Survivors survivors, int reference) {
        Object object = survivors.find(reference);
        for (; survivors.filled < survivors.count; survivors.filled++) {
            survivors.fill(survivors.filled);
        }
        VarHandle.storeStoreFence();
        return object;
    }

    private void store(int holderReference, int key, int reference) {
        Object holder = find(holderReference), value = reference % 2 == 0 ? find(reference) : object(this, reference);
        if (key >= 0) {
            ((Object[]) holder)[key] = value;
        } else {
            Memory.putReference(holder, ~key, value);
        }
    }

    private long word(int position) {
        return words + (long) Long.BYTES * position;
    }

    private int shadow(int position) {
        return Memory.getInt(null, shadows + (long) Integer.BYTES * position);
    }

    /** A new object may not be filled yet. */
    private Object find(int reference) {
        if (reference % 2 == 0) {
            return reference == 0 ? null : roots[reference / 2 - 1];
        }
        int position = reference / 2, type = Memory.getInt(null, word(position));
        return type < 0 ? made[~type] : make(position, type);
    }

    private Object make(int position, int type) {
        Class<?> its = (Class<?>) classes[type];
        Object object = its.isArray()
                ? Array.newInstance(its.getComponentType(), Memory.getInt(null, word(position) + LENGTH_OFFSET))
                : Memory.allocate(its);
        if (count == made.length) {
            positions = Arrays.copyOf(positions, 2 * count);
            types = Arrays.copyOf(types, 2 * count);
            made = Arrays.copyOf(made, 2 * count);
        }
        made[count] = object;
        positions[count] = position;
        types[count] = type;
        Memory.putInt(null, word(position), ~count++);
        return object;
    }

    private void fill(int index) {
        Object object = made[index];
        int position = positions[index], type = types[index];
        if (((Class<?>) classes[type]).isArray()) {
            fillArray(object, position);
        }
        for (int field = plan[type]; field < plan[type + 1]; field += 2) {
            long offset = plan[field], from = word(position) + offset;
            switch (plan[field + 1]) {
                case 1 -> Memory.putByte(object, offset, Memory.getByte(null, from));
                case 2 -> Memory.putShort(object, offset, Memory.getShort(null, from));
                case 4 -> Memory.putInt(object, offset, Memory.getInt(null, from));
                case 8 -> Memory.putLong(object, offset, Memory.getLong(null, from));
                default -> Memory.putReference(object, offset, find(shadow(position + ~plan[field + 1])));
            }
        }
    }

    private void fillArray(Object array, int position) {
        if (array instanceof Object[] elements) {
            for (int index = 0; index < elements.length; index++) {
                elements[index] = find(shadow(position + HEADER_WORDS + index));
            }
        } else {
            Kind kind = Kind.ofElements(array.getClass());
            long first = kind.offsetOf(0);
            Memory.copy(null, word(position) + first, array, first, (long) kind.bytes * Array.getLength(array));
        }
    }
}
