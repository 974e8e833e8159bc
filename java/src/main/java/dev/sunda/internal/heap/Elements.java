package dev.sunda.internal.heap;

import dev.sunda.internal.heap.Schema.Access;
import java.lang.reflect.Array;

/** The elements of those of a zone's arrays that are of one kind and existed before the kernel ran. */
abstract sealed class Elements permits PrimitiveElements, ReferenceElements {
    final Walk walk;
    final Zone zone;
    final Kind kind;
    final Access access;

    /** For each number, the handle of the array that holds the elements, or 0. */
    final Buffer backings;

    /** Null unless the kernel reads them as volatile. */
    final VolatileLog log;

    /** Null unless the kernel stores them as volatile. */
    DirtyMap dirtyMap;

    /** Which elements of atomic arrays a kernel has stored, laid out as {@code Supply::ElementMarks} says. */
    record DirtyMap(Buffer buffer, Kind kind) {
        void layOut(Numbering objects) {
            buffer.lengthen(objects.count());
            for (int number = 0; number < objects.count(); number++) {
                Object array = objects.object(number);
                int start = buffer.append(number == 0 ? 1 : kind.isElementOf(array) ? Array.getLength(array) : 0);
                buffer.ints()[number] = start;
            }
            buffer.clear(objects.count(), buffer.length);
        }

        boolean isSet(int number, int index) {
            return buffer.ints()[buffer.ints()[number] + index] != 0;
        }
    }

    Elements(Walk walk, Zone zone, Kind kind, VolatileLog log) {
        this.log = log;
        this.walk = walk;
        this.zone = zone;
        this.kind = kind;
        access = zone.access(kind);
        backings = walk.newBuffer(Kind.INT);
    }

    /** Fills {@link #backings} and the starts for the arrays among some numbers. They must come in order, each once. */
    abstract void place(int from, int to, int[] starts);

    abstract void writeBack(int[] starts);

    /** Atomic changes must be merged, and a volatile value must be no newer than the copies of plain ones. */
    final boolean isAlwaysCopied() {
        return access.isAtomic() || log != null;
    }

    /** Whether an element must be written back even if it holds what was copied. */
    final boolean isDirty(int number, int index) {
        return dirtyMap != null && dirtyMap.isSet(number, index);
    }

    final void conflict() {
        walk.conflict("an element of an atomic array");
    }
}
