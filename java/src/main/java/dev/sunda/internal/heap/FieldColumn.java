package dev.sunda.internal.heap;

import static dev.sunda.internal.heap.Numbering.CHUNK;

import dev.sunda.internal.heap.Schema.Access;
import dev.sunda.internal.heap.Schema.FieldPlan;
import dev.sunda.internal.memory.Memory;
import java.util.Arrays;

/**
 * One field of all a zone's objects. Its methods take the numbers {@code from} to {@code to - 1} of one chunk, and the
 * class of all their objects, or null if they differ.
 */
final class FieldColumn {
    final FieldPlan plan;
    final Buffer buffer;

    /** Null unless the kernel stores the field as volatile. */
    Buffer dirtyMap;
    private final Walk walk;
    private final Class<?> owner;
    private final Class<?> type;
    private final Kind kind;
    private final long offset;
    private final Access access;

    /** Null unless the kernel reads the field as volatile. */
    private final VolatileLog log;

    FieldColumn(Walk walk, FieldPlan plan, VolatileLog log) {
        this.log = log;
        this.walk = walk;
        this.plan = plan;
        buffer = walk.newBuffer(plan.kind().column());
        owner = plan.owner().get();
        type = plan.type().get();
        kind = plan.kind();
        offset = plan.offset();
        access = plan.access();
    }

    boolean isFollowed() {
        return kind == Kind.REFERENCE && access.needsValue();
    }

    /** Numbers what the field refers to. The buffer must have entries up to {@code from}, and no more. */
    void follow(Object[] chunk, int from, int to, int expected) {
        Object[] targets = walk.scratch(to - from);
        for (int number = from; number < to; number++) {
            Object holder = chunk[number % CHUNK];
            targets[number - from] = isOf(holder) ? Memory.getReference(holder, offset) : null;
        }
        for (int number = from; log != null && number < to; number++) {
            if (isOf(chunk[number % CHUNK])) {
                log.visit(chunk[number % CHUNK], offset);
                targets[number - from] = log.exchangeReference(targets[number - from]);
            }
        }
        buffer.append(to - from);
        walk.zone(access.target()).numberAll(targets, to - from, buffer.ints(), from, expected);
    }

    /** For a field that is not followed. */
    void fill(Object[] chunk, int from, int to, Class<?> common) {
        if (kind == Kind.REFERENCE) {
            Arrays.fill(buffer.ints(), from, to, access.isWritten() ? Walk.NOT_STORED : 0);
        } else if (log != null) {
            fillVolatile(chunk, from, to);
        } else if (kind.bytes == Long.BYTES) {
            fillLongs(chunk, from, to, isOfAll(common));
        } else if (kind.bytes == Integer.BYTES && isOfAll(common)) {
            fillInts(chunk, from, to);
        } else {
            fillAnyInts(chunk, from, to, isOfAll(common));
        }
    }

    private void fillVolatile(Object[] chunk, int from, int to) {
        for (int number = from; number < to; number++) {
            Object holder = chunk[number % CHUNK];
            long used = 0;
            if (isOf(holder)) {
                log.visit(holder, offset);
                used = log.exchange(kind.load(holder, offset));
            }
            buffer.kind.store(buffer.array, buffer.kind.offsetOf(number), used);
        }
    }

    private void fillInts(Object[] chunk, int from, int to) {
        int[] values = buffer.ints();
        long at = offset;
        for (int index = from % CHUNK, first = from - index, end = to - first; index < end; index++) {
            values[first + index] = Memory.getInt(chunk[index], at);
        }
    }

    private void fillLongs(Object[] chunk, int from, int to, boolean isOfAll) {
        long[] values = buffer.longs();
        long at = offset;
        for (int index = from % CHUNK, first = from - index, end = to - first; index < end; index++) {
            values[first + index] = isOfAll || isOf(chunk[index]) ? Memory.getLong(chunk[index], at) : 0;
        }
    }

    private void fillAnyInts(Object[] chunk, int from, int to, boolean isOfAll) {
        int[] values = buffer.ints();
        for (int number = from; number < to; number++) {
            Object holder = chunk[number % CHUNK];
            values[number] = isOfAll || isOf(holder) ? (int) kind.load(holder, offset) : 0;
        }
    }

    void writeBack(Object[] chunk, int from, int to, Class<?> common) {
        boolean isOfAll = isOfAll(common), isPlain = isOfAll && !plan.synchronizes() && kind != Kind.REFERENCE;
        if (isPlain && kind.bytes == Integer.BYTES) {
            storeInts(chunk, from, to);
        } else if (isPlain && kind.bytes == Long.BYTES) {
            storeLongs(chunk, from, to);
        } else {
            for (int number = from; number < to; number++) {
                long before = buffer.before(number), after = buffer.get(number);
                boolean isStored = before != after || dirtyMap != null && dirtyMap.ints()[number] != 0;
                if (isStored && (isOfAll || isOf(chunk[number % CHUNK]))) {
                    change(chunk[number % CHUNK], before, after);
                }
            }
        }
    }

    private void storeInts(Object[] chunk, int from, int to) {
        int[] before = (int[]) buffer.snapshot(), after = buffer.ints();
        long at = offset;
        for (int index = from % CHUNK, first = from - index, end = to - first; index < end; index++) {
            if (before[first + index] != after[first + index]) {
                Memory.putInt(chunk[index], at, after[first + index]);
            }
        }
    }

    private void storeLongs(Object[] chunk, int from, int to) {
        long[] before = (long[]) buffer.snapshot(), after = buffer.longs();
        long at = offset;
        for (int index = from % CHUNK, first = from - index, end = to - first; index < end; index++) {
            if (before[first + index] != after[first + index]) {
                Memory.putLong(chunk[index], at, after[first + index]);
            }
        }
    }

    private void change(Object holder, long before, long after) {
        boolean isDone = kind == Kind.REFERENCE
                ? walk.references().change(holder, offset, type, access, (int) before, (int) after)
                : access.writeBack().apply(kind, holder, offset, before, after);
        if (!isDone) {
            walk.conflict("the field " + plan.name());
        }
    }

    /** Gives a new object its value of this field, if it has the field. */
    void initialize(Object holder, int number) {
        if (!isOf(holder)) {
            return;
        }
        if (kind == Kind.REFERENCE) {
            Memory.putReference(holder, offset, walk.references().find(access.target(), buffer.ints()[number], type));
        } else {
            kind.store(holder, offset, buffer.get(number));
        }
    }

    private boolean isOf(Object object) {
        return owner != null && (plan.isStatic() ? object == owner : owner.isInstance(object));
    }

    private boolean isOfAll(Class<?> common) {
        return common != null && owner != null && !plan.isStatic() && owner.isAssignableFrom(common);
    }
}
