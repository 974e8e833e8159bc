package dev.sunda.internal.heap;

import java.lang.reflect.Array;
import java.util.Arrays;

/** An array of primitives that has a handle: the program's own, or one that the walk owns and can lengthen. */
final class Buffer {
    /** The longest array that every JVM makes. */
    static final int MAX_LENGTH = Integer.MAX_VALUE - 8;

    final int handle;
    final Kind kind;
    final boolean isOwned;

    /** Null unless it is owned. */
    private final Allowance allowance;

    /** If it is owned, there may be spare elements past {@link #length}, and null stands for no room at all. */
    Object array;

    int length;

    /** What the kernel may do with it after finding its handle in a column. */
    boolean isReadAsRow;

    WriteBack rowWriteBack;

    /** Whether it has copies of the program's arrays of primitives. */
    boolean holdsRows;

    private boolean isFrozen;

    /** What it held before the kernel ran, if changes are written back. */
    private Object snapshot;

    /** An empty one, of an integer kind. */
    Buffer(int handle, Kind kind, Allowance allowance) {
        this.allowance = allowance;
        this.handle = handle;
        this.kind = kind;
        isOwned = true;
    }

    Buffer(int handle, Object array) {
        allowance = null;
        this.handle = handle;
        this.array = array;
        kind = Kind.ofElements(array.getClass());
        length = Array.getLength(array);
        isOwned = false;
    }

    void useAsRow(Schema.Access access) {
        isReadAsRow |= access.needsValue();
        rowWriteBack = WriteBack.join(rowWriteBack, access.writeBack());
    }

    /** The elements that this adds may hold anything. */
    void lengthen(long wanted) {
        reserve(wanted, wanted);
    }

    /** Adds elements, in time that is linear over many calls, and returns the index of the first. */
    int append(int count) {
        int start = length;
        reserve((long) start + count, 2L * start);
        return start;
    }

    private void reserve(long wanted, long preferred) {
        if (array == null || wanted > Array.getLength(array)) {
            replaceArray(wanted, preferred);
        }
        length = (int) wanted;
    }

    private void replaceArray(long wanted, long preferred) {
        if (wanted > MAX_LENGTH) {
            throw new Unfit.TooLarge("a copy of its objects needs an array of " + wanted + " elements");
        }
        Object old = array;
        array = Spares.take(kind, (int) Math.min(Math.max(wanted, preferred), MAX_LENGTH), allowance);
        if (old != null) {
            System.arraycopy(old, 0, array, 0, length);
            Spares.give(kind, old, allowance);
        }
    }

    int[] ints() {
        return (int[]) array;
    }

    long[] longs() {
        return (long[]) array;
    }

    long bytes() {
        return (long) length * kind.bytes;
    }

    /** For ints and longs. */
    void clear(int from, int to) {
        if (array instanceof int[] ints) {
            Arrays.fill(ints, from, to, 0);
        } else {
            Arrays.fill(longs(), from, to, 0);
        }
    }

    void takeSnapshot() {
        snapshot = Spares.take(kind, length, allowance);
        System.arraycopy(array, 0, snapshot, 0, length);
    }

    Object snapshot() {
        return snapshot;
    }

    long get(int index) {
        return element(array, index);
    }

    long before(int index) {
        return element(snapshot, index);
    }

    /** Makes a change that has been written back count as none. */
    void settle(int index) {
        System.arraycopy(array, index, snapshot, index, 1);
    }

    /** Gives it an array of just its length, which is never a spare one. */
    Object freeze() {
        Object exact = Array.newInstance(array.getClass().componentType(), length);
        System.arraycopy(array, 0, exact, 0, length);
        release();
        isFrozen = true;
        return array = exact;
    }

    boolean isWorthKeeping() {
        return isOwned && !isFrozen && Spares.isWorthKeeping(kind, length);
    }

    void release() {
        if (isOwned && array != null) {
            Spares.give(kind, array, allowance);
        }
        if (snapshot != null) {
            Spares.give(kind, snapshot, allowance);
        }
        array = snapshot = null;
    }

    private static long element(Object array, int index) {
        if (array instanceof int[] ints) {
            return ints[index];
        }
        if (array instanceof long[] longs) {
            return longs[index];
        }
        return array instanceof byte[] bytes ? bytes[index] : ((short[]) array)[index];
    }
}
