package dev.sunda.internal.heap;

import java.util.Arrays;

/** Finds the numbers of some of a numbering's objects by their identity. */
final class IdentityTable {
    private static final int SPREAD = 0x9E3779B9;

    /** It grows by no more than this at a time, in case the objects that are expected are the same few. */
    private static final int MOST_GROWTH = 32;

    private final Numbering objects;

    /** Open addressing by a hash's top bits, at most half full. A slot is 0, or a hash above a number. */
    private long[] slots;

    private int capacity;
    private int shift;
    private int used;

    /** Keeps the JIT from removing the loads of {@link #prefetch}. */
    private long fetched;

    IdentityTable(Numbering objects) {
        this.objects = objects;
    }

    static int hash(Object object) {
        return System.identityHashCode(object) * SPREAD;
    }

    static long entry(int hash, int number) {
        return (long) hash << Integer.SIZE | number;
    }

    boolean contains(Object object) {
        return used > 0 && slots[slotOf(object, hash(object))] != 0;
    }

    /** Enters an object under a number, unless it has one, and returns the one that it has now. There must be room. */
    int putIfAbsent(Object object, int hash, int number) {
        int slot = slotOf(object, hash);
        if (slots[slot] == 0) {
            slots[slot] = entry(hash, number);
            used++;
        }
        return (int) slots[slot];
    }

    /** Whether two of these entries are of one object. It forgets what it held, and looks at few of the objects. */
    boolean findsRepeat(long[] entries, int from, int to) {
        used = 0;
        if (slots != null) {
            Arrays.fill(slots, 0, capacity, 0);
        }
        reserve(2 * (to - from), 0);
        for (int index = from; index < to; index++) {
            long entry = entries[index];
            int slot = (int) (entry >> Integer.SIZE) >>> shift;
            for (long other; (other = slots[slot]) != 0; slot = slot + 1 & capacity - 1) {
                boolean hasSameHash = (other ^ entry) >> Integer.SIZE == 0;
                if (hasSameHash && objects.object((int) other) == objects.object((int) entry)) {
                    return true;
                }
            }
            slots[slot] = entry;
        }
        return false;
    }

    /** With no branch between them, the processor waits for many cache misses at once. */
    void prefetch(int[] hashes, int count) {
        long sum = 0;
        for (int index = 0; index < count; index++) {
            sum += slots[hashes[index] >>> shift];
        }
        fetched += sum;
    }

    /** Makes room for {@code more} objects. If that takes growing, it makes some for all that are expected. */
    void reserve(int more, int expected) {
        if (used + more > capacity / 2) {
            long wanted = Math.max(used + more, Math.min((long) used + expected, (long) used * MOST_GROWTH));
            rehash(4 * Integer.highestOneBit((int) Math.min(Math.max(wanted, 4), Numbering.MAX_OBJECTS) - 1));
        }
    }

    /** Nothing may be asked of it afterwards. */
    void release() {
        if (slots != null) {
            Spares.give(Kind.LONG, slots, objects.allowance);
            slots = null;
        }
    }

    /** The slot that has the object, or the empty one where it belongs. */
    private int slotOf(Object object, int hash) {
        for (int slot = hash >>> shift; ; slot = slot + 1 & capacity - 1) {
            long entry = slots[slot];
            if (entry == 0 || (int) (entry >> Integer.SIZE) == hash && objects.object((int) entry) == object) {
                return slot;
            }
        }
    }

    private void rehash(int newCapacity) {
        long[] old = slots;
        int oldCapacity = capacity;
        slots = (long[]) Spares.take(Kind.LONG, newCapacity, objects.allowance);
        Arrays.fill(slots, 0, newCapacity, 0);
        capacity = newCapacity;
        shift = Integer.numberOfLeadingZeros(newCapacity) + 1;
        for (int index = 0; index < oldCapacity; index++) {
            if (old[index] != 0) {
                slots[slotOf(null, (int) (old[index] >> Integer.SIZE))] = old[index];
            }
        }
        if (old != null) {
            Spares.give(Kind.LONG, old, objects.allowance);
        }
    }
}
