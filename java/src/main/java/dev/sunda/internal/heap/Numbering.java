package dev.sunda.internal.heap;

import java.util.Arrays;

/**
 * Numbers objects from 1, in the order in which they are met. Null is 0.
 *
 * <p>Identity costs several times what the rest of a walk does. So unless it is exact, a numbering gives an object a
 * new number each time, and looks up only one in {@link #SAMPLING}. Once those samples show sharing, it turns exact. Of
 * {@code d} distinct objects at most {@code d} samples can miss, so numbers stay in proportion to {@code d}.
 */
final class Numbering {
    /** Objects lie in short arrays, which need no copying to grow and are young, so that a store is cheap. */
    static final int CHUNK = 256;

    static final int MAX_OBJECTS = 1 << 29;

    private static final int SAMPLING = 32;

    /** A longer array of references is always looked up, since each of its numbers costs a copy of it. */
    private static final int SHORT_ARRAY = 16;

    /** A table grows by no more than this at a time, in case the objects to come are the same few. */
    private static final int MOST_GROWTH = 32;

    private static final int SPREAD = 0x9E3779B9;

    private final boolean copiesArrays;
    private boolean isExact;
    private Object[][] chunks = {new Object[4]};
    private int count = 1;
    private int untilSample = SAMPLING;
    private int samples;
    private int hits;

    /** Open addressing by a hash's top bits. A slot is 0, or a hash above a number. */
    private long[] slots;

    private int capacity;
    private int shift;
    private int used;
    private int[] hashes;

    /** Keeps the JIT from removing the loads that warm the cache. */
    private long warmth;

    Numbering(boolean isExact, boolean copiesArrays) {
        this.isExact = isExact;
        this.copiesArrays = copiesArrays;
    }

    /** One more than the highest number. */
    int count() {
        return count;
    }

    /** The array in which this number's object is at {@code number % CHUNK}. */
    Object[] chunkOf(int number) {
        return chunks[number / CHUNK];
    }

    /** Where the numbers that share a chunk with this one end. */
    int endOfChunk(int number) {
        return Math.min(count, (number / CHUNK + 1) * CHUNK);
    }

    Object object(int number) {
        return chunkOf(number)[number % CHUNK];
    }

    int number(Object object) {
        if (object == null) {
            return 0;
        }
        boolean isLong = copiesArrays && object instanceof Object[] array && array.length > SHORT_ARRAY;
        if (isExact || isLong) {
            return lookUp(object);
        }
        return --untilSample > 0 ? append(object) : sample(object);
    }

    /** Numbers at most {@link #CHUNK} objects. {@code expected} is how many are known to come, these included. */
    void numberAll(Object[] objects, int size, int[] numbers, int at, int expected) {
        if (isExact && size >= SAMPLING) {
            lookUpAll(objects, size, numbers, at, expected);
            return;
        }
        for (int index = 0; index < size; index++) {
            numbers[at + index] = number(objects[index]);
        }
    }

    /** The numbering must be exact. */
    boolean contains(Object object) {
        return used > 0 && slots[slotOf(object, hash(object))] != 0;
    }

    /** Objects can still be found by number afterwards, but no more can be numbered. */
    void close() {
        if (slots != null) {
            Spares.give(Kind.LONG, slots);
            slots = null;
        }
    }

    private int sample(Object object) {
        int next = count, number = lookUp(object);
        untilSample = SAMPLING;
        samples++;
        isExact = number != next && ++hits > samples / SAMPLING;
        return number;
    }

    private int lookUp(Object object) {
        reserve(1, 1);
        return intern(object, hash(object));
    }

    /** Separate loops let the processor wait for many cache misses at once. */
    private void lookUpAll(Object[] objects, int size, int[] numbers, int at, int expected) {
        reserve(size, expected);
        int[] batch = hashes == null ? hashes = new int[CHUNK] : hashes;
        for (int index = 0; index < size; index++) {
            batch[index] = hash(objects[index]);
        }
        long sum = 0;
        for (int index = 0; index < size; index++) {
            sum += slots[batch[index] >>> shift];
        }
        warmth += sum;
        for (int index = 0; index < size; index++) {
            numbers[at + index] = objects[index] == null ? 0 : intern(objects[index], batch[index]);
        }
    }

    private static int hash(Object object) {
        return System.identityHashCode(object) * SPREAD;
    }

    private int intern(Object object, int hash) {
        int slot = slotOf(object, hash);
        if (slots[slot] == 0) {
            slots[slot] = (long) hash << Integer.SIZE | append(object);
            used++;
        }
        return (int) slots[slot];
    }

    /** The slot that has the object, or the empty one where it belongs. */
    private int slotOf(Object object, int hash) {
        for (int slot = hash >>> shift; ; slot = slot + 1 & capacity - 1) {
            long entry = slots[slot];
            if (entry == 0 || (int) (entry >> Integer.SIZE) == hash && object((int) entry) == object) {
                return slot;
            }
        }
    }

    private void reserve(int more, int expected) {
        if (used + more > capacity / 2) {
            long wanted = Math.max(used + more, Math.min((long) used + expected, (long) used * MOST_GROWTH));
            rehash(4 * Integer.highestOneBit((int) Math.min(Math.max(wanted, 4), MAX_OBJECTS) - 1));
        }
    }

    private void rehash(int newCapacity) {
        long[] old = slots;
        int oldCapacity = capacity;
        if (newCapacity == oldCapacity) {
            return;
        }
        slots = (long[]) Spares.take(Kind.LONG, newCapacity);
        Arrays.fill(slots, 0, newCapacity, 0);
        capacity = newCapacity;
        shift = Integer.numberOfLeadingZeros(newCapacity) + 1;
        for (int index = 0; index < oldCapacity; index++) {
            if (old[index] != 0) {
                slots[slotOf(null, (int) (old[index] >> Integer.SIZE))] = old[index];
            }
        }
        if (old != null) {
            Spares.give(Kind.LONG, old);
        }
    }

    private int append(Object object) {
        int number = count, index = number % CHUNK;
        if (index == 0 || index == chunks[0].length) {
            makeRoom(number);
        }
        chunks[number / CHUNK][index] = object;
        return count++;
    }

    private void makeRoom(int number) {
        if (number < CHUNK) {
            chunks[0] = Arrays.copyOf(chunks[0], 4 * number);
            return;
        }
        if (number >= MAX_OBJECTS) {
            throw new Unfit.TooLarge("it reaches more than " + MAX_OBJECTS + " objects of one kind");
        }
        if (number / CHUNK == chunks.length) {
            chunks = Arrays.copyOf(chunks, 2 * chunks.length);
        }
        chunks[number / CHUNK] = new Object[CHUNK];
    }
}
