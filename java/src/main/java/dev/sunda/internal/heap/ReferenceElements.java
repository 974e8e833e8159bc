package dev.sunda.internal.heap;

import static dev.sunda.internal.heap.Numbering.CHUNK;

import java.util.Arrays;

/** A zone's arrays of references, as numbers in one backing array, in the order of the arrays' own numbers. */
final class ReferenceElements extends Elements {
    private final Buffer numbers;
    private int placed;

    ReferenceElements(Walk walk, Zone zone, VolatileLog log) {
        super(walk, zone, Kind.REFERENCE, log);
        numbers = walk.newBuffer(Kind.INT);
        numbers.lengthen(0);
        numbers.useAsRow(access);
    }

    /** Must be called for each of the zone's objects, in order. */
    void follow(Object object) {
        if (!(object instanceof Object[] array)) {
            return;
        }
        int start = numbers.append(array.length);
        if (!access.needsValue()) {
            Arrays.fill(numbers.ints(), start, numbers.length, access.isWritten() ? Walk.NOT_STORED : 0);
            return;
        }
        Zone target = walk.zone(access.target());
        if (log != null) {
            log.visit(array, 0);
        }
        for (int done = 0, size; done < array.length; done += size) {
            // Each element is read once, since other threads may be writing them.
            size = Math.min(CHUNK, array.length - done);
            if (done > 0) {
                walk.allowance.checkTime();
            }
            Object[] batch = walk.scratch(size);
            System.arraycopy(array, done, batch, 0, size);
            for (int index = 0; log != null && index < size; index++) {
                batch[index] = log.exchangeReference(batch[index]);
            }
            target.numberAll(batch, size, numbers.ints(), start + done, array.length - done);
        }
    }

    /** This zone's numbering must be exact. */
    boolean sharesAnArrayWith(ReferenceElements other) {
        Numbering others = other.zone.objects;
        for (int number = 1; number < others.count(); number++) {
            if (others.object(number) instanceof Object[] array && array.length > 0 && zone.objects.contains(array)) {
                return true;
            }
        }
        return false;
    }

    @Override
    void place(int from, int to, int[] starts) {
        int[] handles = backings.ints();
        for (int number = from; number < to; number++) {
            if (zone.objects.object(number) instanceof Object[] array) {
                handles[number] = numbers.handle;
                starts[number] = placed;
                placed += array.length;
            }
        }
    }

    @Override
    void writeBack(int[] starts) {
        int[] before = (int[]) numbers.snapshot(), after = numbers.ints();
        References references = walk.references();
        for (int number = 1; number < zone.objects.count(); number++) {
            if (zone.objects.object(number) instanceof Object[] array) {
                Class<?> type = array.getClass().getComponentType();
                for (int index = 0, at = starts[number]; index < array.length; index++, at++) {
                    if ((before[at] != after[at] || isDirty(number, index))
                            && !references.change(array, kind.offsetOf(index), type, access, before[at], after[at])) {
                        conflict();
                    }
                }
            }
        }
    }
}
