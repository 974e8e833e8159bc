package dev.sunda.internal.heap;

import dev.sunda.internal.device.Residency;
import dev.sunda.internal.memory.Memory;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;

/**
 * A zone's arrays of one primitive kind. Short ones are copied together, since a copy costs less than a pin does for
 * each slice. So are atomic ones, whose changes must be merged. The others stay in place, as do those
 * that may be resident on a card.
 */
final class PrimitiveElements extends Elements {
    static final int SHORT_BYTES = 512;

    /** A backing array takes no further arrays past this many elements. */
    private static final int FULL = 1 << 27;

    /** The inputs that may be among these arrays. */
    private final List<Buffer> inputs = new ArrayList<>();

    private Buffer copies;

    PrimitiveElements(Walk walk, Zone zone, Kind kind, VolatileLog log) {
        super(walk, zone, kind, log);
        for (Buffer input : walk.inputs()) {
            if (input != null && kind.isElementOf(input.array)) {
                inputs.add(input);
            }
        }
    }

    @Override
    void place(int from, int to, int[] starts) {
        int[] handles = backings.ints();
        boolean mayAlias = walk.isWrittenUnderTwoNames(this);
        for (int number = from; number < to; number++) {
            Object array = zone.objects.object(number);
            if (!kind.isElementOf(array)) {
                continue;
            }
            int length = Array.getLength(array), start = 0;
            boolean isCopied = length <= SHORT_BYTES / kind.bytes && !Residency.mayBeOnCard(array) || isAlwaysCopied();
            Buffer backing = inputThatIs(array);
            if (backing == null && (mayAlias || !isCopied)) {
                Placements placements = walk.placements();
                int placement = placements.of(array);
                if (placements.backing(placement) == null) {
                    int at = isCopied ? copy(array, length) : 0;
                    placements.set(placement, isCopied ? copies : walk.keepInPlace(array), at);
                }
                backing = placements.backing(placement);
                start = placements.start(placement);
            } else if (backing == null) {
                start = copy(array, length);
                backing = copies;
            }
            if (log != null && backing.isOwned) {
                exchange(array, length, backing, start);
            }
            backing.useAsRow(access);
            handles[number] = backing.handle;
            starts[number] = start;
        }
    }

    /** Reads each element whole, which a bulk copy need not. */
    private void exchange(Object array, int length, Buffer backing, int start) {
        log.visit(array, 0);
        for (int index = 0; index < length; index++) {
            long used = log.exchange(kind.load(array, kind.offsetOf(index)));
            backing.kind.store(backing.array, backing.kind.offsetOf(start + index), used);
        }
    }

    private Buffer inputThatIs(Object array) {
        for (int index = 0; index < inputs.size(); index++) {
            if (inputs.get(index).array == array) {
                return inputs.get(index);
            }
        }
        return null;
    }

    /** Returns where the copy starts in what is then {@link #copies}. */
    private int copy(Object array, int length) {
        if (copies == null || length > FULL - copies.length) {
            copies = walk.newBuffer(kind.bits());
            copies.holdsRows = true;
        }
        int start = copies.append(length);
        Memory.copy(array, kind.offsetOf(0), copies.array, copies.kind.offsetOf(start), (long) length * kind.bytes);
        return start;
    }

    @Override
    void writeBack(int[] starts) {
        int[] handles = backings.ints();
        for (int number = 1; number < zone.objects.count(); number++) {
            Object array = zone.objects.object(number);
            if (kind.isElementOf(array) && walk.buffer(handles[number]).isOwned) {
                writeBack(number, array, walk.buffer(handles[number]), starts[number]);
            }
        }
    }

    private void writeBack(int number, Object array, Buffer backing, int start) {
        Kind actual = array instanceof boolean[] ? Kind.BOOLEAN : kind;
        WriteBack mode = backing.rowWriteBack;
        for (int index = 0, length = Array.getLength(array); index < length; index++) {
            long before = backing.before(start + index), after = backing.get(start + index);
            if (before == after && !isDirty(number, index)) {
                continue;
            }
            if (!mode.apply(actual, array, actual.offsetOf(index), before, after)) {
                conflict();
            }
            // Another zone may hold this array too.
            backing.settle(start + index);
        }
    }
}
