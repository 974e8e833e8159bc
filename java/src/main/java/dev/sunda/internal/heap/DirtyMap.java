package dev.sunda.internal.heap;

import java.lang.reflect.Array;

/** Which elements of a zone's atomic arrays a kernel has stored, laid out as {@code Supply::ElementMarks} says. */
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
