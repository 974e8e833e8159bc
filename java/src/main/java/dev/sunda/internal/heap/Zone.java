package dev.sunda.internal.heap;

import static dev.sunda.internal.heap.Numbering.CHUNK;

import dev.sunda.internal.heap.Elements.DirtyMap;
import dev.sunda.internal.heap.Numbering.Identity;
import dev.sunda.internal.heap.Schema.Access;
import dev.sunda.internal.heap.Schema.FieldPlan;
import dev.sunda.internal.heap.Schema.Supply;
import dev.sunda.internal.heap.Schema.ZonePlan;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** One zone's objects and columns, during one walk. It works a chunk at a time, so an object is in the cache once. */
final class Zone {
    /** The class of an object that existed before, where the code does not ask. */
    private static final int ANY_CLASS = Integer.MAX_VALUE;

    private static final int OBJECT_BYTES = 32;

    final ZonePlan plan;
    final List<FieldColumn> fields = new ArrayList<>();
    final List<Elements> elements = new ArrayList<>();
    Numbering objects;
    ReferenceElements referenceElements;

    /** Each is null unless the kernel wants it. */
    Buffer classes, lengths, starts, hashes;

    private final Walk walk;
    private final List<Buffer> columns = new ArrayList<>();
    private final List<FieldColumn> followed = new ArrayList<>();
    private final List<DirtyMap> dirtyMaps = new ArrayList<>();
    private Buffer[] elementBuffers;
    private Set<Class<?>> strangers = Set.of();
    private int visited = 1;
    private boolean isWaiting, mayBeReplaced;

    /** For each chunk, the class of all its objects, or null. */
    private Class<?>[] commonClasses;

    Zone(Walk walk, ZonePlan plan) {
        this.walk = walk;
        this.plan = plan;
    }

    Access access(Kind element) {
        return plan.elements().getOrDefault(element, Access.NONE);
    }

    /** Makes the array of a column or of new elements. The log is null unless its values are volatile. */
    Buffer supply(Supply supply, VolatileLog log) {
        return switch (supply.sort()) {
            case FIELD -> column(addField(new FieldColumn(walk, supply.field(), log)));
            case CLASSES -> classes = column(walk.newBuffer(Kind.INT));
            case LENGTHS -> lengths = column(walk.newBuffer(Kind.INT));
            case HASHES -> hashes = column(walk.newBuffer(Kind.INT));
            case STARTS -> starts();
            case BACKING -> column(addElements(supply.element(), log));
            case NEW_ELEMENTS -> addNewElements(supply.element());
            case FIELD_MARKS -> column(fieldLike(supply.field()).dirtyMap = walk.newBuffer(Kind.INT));
            case ELEMENT_MARKS -> markElements(supply.element());
            case FIRST_NEW, OBJECT_BUDGET, ELEMENT_BUDGET, BLOCK_MASK -> null;
        };
    }

    private Buffer column(Buffer column) {
        columns.add(column);
        return column;
    }

    private Buffer starts() {
        return starts == null ? starts = column(walk.newBuffer(Kind.INT)) : starts;
    }

    private Buffer addField(FieldColumn field) {
        fields.add(field);
        if (field.isFollowed()) {
            followed.add(field);
            field.buffer.append(1);
        }
        return field.buffer;
    }

    /** A field's own supply comes before that of its dirty map. */
    private FieldColumn fieldLike(FieldPlan wanted) {
        return fields.stream()
                .filter(field -> field.plan.owner().get() == wanted.owner().get()
                        && field.plan.name().equals(wanted.name()) && field.dirtyMap == null)
                .findFirst().orElseThrow();
    }

    /** If the kernel writes only new arrays of this kind, there are no elements to flag, but still the spare flag. */
    private Buffer markElements(Kind kind) {
        DirtyMap dirtyMap = new DirtyMap(walk.newBuffer(Kind.INT), kind);
        dirtyMaps.add(dirtyMap);
        elements.stream().filter(each -> each.kind == kind).forEach(each -> each.dirtyMap = dirtyMap);
        return dirtyMap.buffer();
    }

    private Buffer addElements(Kind kind, VolatileLog log) {
        starts();
        Elements added = kind == Kind.REFERENCE
                ? referenceElements = new ReferenceElements(walk, this, log)
                : new PrimitiveElements(walk, this, kind, log);
        elements.add(added);
        return added.backings;
    }

    private Buffer addNewElements(Kind kind) {
        elementBuffers = elementBuffers == null ? new Buffer[Kind.REFERENCE.ordinal() + 1] : elementBuffers;
        return elementBuffers[kind.ordinal()] = walk.newBuffer(kind.bits());
    }

    /** Null if the kernel touches no such elements of new arrays. */
    Buffer newElements(Kind kind) {
        return elementBuffers == null ? null : elementBuffers[(kind == Kind.BOOLEAN ? Kind.BYTE : kind).ordinal()];
    }

    /** Comes after the last supply. */
    void open(boolean mayGuess) {
        // Other zones' arrays are looked up among those whose references are written.
        boolean isAsked = referenceElements != null && referenceElements.access.isWritten();
        Identity needed = mayGuess && !isAsked ? Identity.GUESSED : Identity.EXACT;
        boolean needsIdentity = plan.needsIdentity() || isWritten();
        objects = new Numbering(needsIdentity ? needed : Identity.UNNEEDED, referenceElements != null, walk.allowance);
    }

    boolean isWritten() {
        boolean isWritten = false;
        for (FieldColumn field : fields) {
            isWritten |= field.plan.access().isWritten();
        }
        for (Elements each : elements) {
            isWritten |= each.access.isWritten();
        }
        return isWritten;
    }

    boolean changesObjects() {
        boolean changes = referenceElements != null && referenceElements.access.isWritten();
        for (FieldColumn field : fields) {
            changes |= field.plan.access().isWritten();
        }
        return changes;
    }

    boolean mayChangeWhatIsReadIn(Zone other) {
        for (FieldColumn field : fields) {
            for (FieldColumn read : other.fields) {
                if (field.plan.access().isWritten() && field.plan.name().equals(read.plan.name())) {
                    return true;
                }
            }
        }
        return referenceElements != null && referenceElements.access.isWritten() && other.referenceElements != null;
    }

    int number(Object object) {
        wake();
        return objects.number(object);
    }

    void numberAll(Object[] batch, int size, int[] numbers, int at, int expected) {
        wake();
        objects.numberAll(batch, size, numbers, at, expected);
    }

    private void wake() {
        if (!isWaiting && (referenceElements != null || !followed.isEmpty())) {
            isWaiting = true;
            walk.enqueue(this);
        }
    }

    /** Numbers all that its objects refer to, until it has no object left that has not been visited. */
    void follow() {
        for (int from = visited; from < objects.count(); from = visited) {
            int to = visited = objects.endOfChunk(from), expected = objects.count() - from;
            Object[] chunk = objects.chunkOf(from);
            for (int index = 0; index < followed.size(); index++) {
                followed.get(index).follow(chunk, from, to, expected);
            }
            for (int number = from; referenceElements != null && number < to; number++) {
                referenceElements.follow(chunk[number % CHUNK]);
            }
        }
        isWaiting = false;
    }

    /** Comes once every zone has all its objects, and before any is filled. */
    void close() {
        objects.close();
        int count = objects.count();
        for (Buffer column : columns) {
            column.lengthen(count);
            column.clear(0, 1);
        }
        if (classes != null) {
            classes.ints()[0] = Classes.NONE;
        }
        if (starts != null) {
            starts.clear(0, count);
        }
        for (FieldColumn field : fields) {
            if (field.dirtyMap != null) {
                field.dirtyMap.clear(0, count);
            }
        }
        for (DirtyMap dirtyMap : dirtyMaps) {
            dirtyMap.layOut(objects);
        }
        for (Elements each : elements) {
            each.backings.clear(0, count);
            // These come first, so that no other name of one leaves it in place.
            if (each.isAlwaysCopied()) {
                each.place(1, count, starts.ints());
            }
        }
    }

    void fill() {
        int count = objects.count();
        Classes known = plan.classes() == null ? null : new Classes(plan.classes());
        Repeats repeats = objects.isGuessing() ? new Repeats(objects) : null;
        commonClasses = new Class<?>[count / CHUNK + 1];
        for (int from = 1, to; from < count; from = to) {
            to = objects.endOfChunk(from);
            Object[] chunk = objects.chunkOf(from);
            walk.allowance.checkTime();
            Class<?> common = commonClasses[from / CHUNK] = commonClass(chunk, from, to);
            for (FieldColumn field : fields) {
                if (!field.isFollowed()) {
                    field.fill(chunk, from, to, common);
                }
            }
            fillClasses(chunk, from, to, common, known);
            if (mayBeReplaced) {
                walk.allowance.retain(sizeOf(chunk, from, to));
            }
            if (lengths != null) {
                fillLengths(chunk, from, to);
            }
            for (int number = from; hashes != null && number < to; number++) {
                hashes.ints()[number] = System.identityHashCode(chunk[number % CHUNK]);
            }
            for (Elements each : elements) {
                if (!each.isAlwaysCopied()) {
                    each.place(from, to, starts.ints());
                }
            }
            if (repeats != null) {
                repeats.add(chunk, from, to);
            }
        }
        if (repeats != null && repeats.areAny()) {
            throw new Numbering.WrongGuess();
        }
    }

    /** Says that items may drop this zone's objects from where the walk found them, and so all that those lead to. */
    void markReplaceable() {
        if (!mayBeReplaced) {
            mayBeReplaced = true;
            targets(access -> true).forEach(Zone::markReplaceable);
        }
    }

    /** The zones that the walk goes on to, by the references that pass a test. */
    List<Zone> targets(Predicate<Access> isWanted) {
        List<Zone> targets = new ArrayList<>();
        for (int index = 0; index <= followed.size(); index++) {
            Access access = index < followed.size() ? followed.get(index).plan.access() : access(Kind.REFERENCE);
            if (access.needsValue() && access.target() != Schema.NO_ZONE && isWanted.test(access)) {
                targets.add(walk.zone(access.target()));
            }
        }
        return targets;
    }

    /** About what some objects take on the heap. */
    private static long sizeOf(Object[] chunk, int from, int to) {
        long bytes = (long) OBJECT_BYTES * (to - from);
        for (int number = from; number < to; number++) {
            Object object = chunk[number % CHUNK];
            if (object.getClass().isArray()) {
                bytes += (long) Array.getLength(object) * Kind.ofElements(object.getClass()).bytes;
            }
        }
        return bytes;
    }

    private void fillLengths(Object[] chunk, int from, int to) {
        int[] values = lengths.ints();
        for (int number = from; number < to; number++) {
            Object object = chunk[number % CHUNK];
            values[number] = object.getClass().isArray() ? Array.getLength(object) : 0;
        }
    }

    private static Class<?> commonClass(Object[] chunk, int from, int to) {
        Object first = chunk[from % CHUNK];
        for (int index = from % CHUNK, end = index + to - from; index < end; index++) {
            if (chunk[index].getClass() != first.getClass()) {
                return null;
            }
        }
        return first.getClass();
    }

    private void fillClasses(Object[] chunk, int from, int to, Class<?> common, Classes known) {
        if (known == null || common != null) {
            int id = known == null ? ANY_CLASS : idOf(common, known);
            if (classes != null) {
                Arrays.fill(classes.ints(), from, to, id);
            }
            return;
        }
        for (int number = from; number < to; number++) {
            int id = idOf(chunk[number % CHUNK].getClass(), known);
            if (classes != null) {
                classes.ints()[number] = id;
            }
        }
    }

    private int idOf(Class<?> type, Classes known) {
        int id = known.idOf(type);
        if (id == Classes.NONE) {
            strangers = strangers.isEmpty() ? new LinkedHashSet<>() : strangers;
            strangers.add(type);
        }
        return id;
    }

    /** The classes that {@link #fill} met, and for which the kernel was not compiled. */
    Set<Class<?>> strangers() {
        return strangers;
    }

    boolean allocates() {
        return !plan.allocated().isEmpty();
    }

    /** What so many new objects and elements add to its arrays. */
    long bytesFor(long newObjects, long newElements) {
        long bytes = 0;
        for (Buffer column : columns) {
            bytes += allocates() ? newObjects * column.kind.bytes : 0;
        }
        for (int kind = 0; elementBuffers != null && kind < elementBuffers.length; kind++) {
            bytes += elementBuffers[kind] == null ? 0 : newElements * elementBuffers[kind].kind.bytes;
        }
        return bytes;
    }

    /**
     * Notes what the written fields hold, and adds the places of new objects. Where items share those, one may see an
     * object before its entries. It must then find zeros, and not another launch's numbers and handles.
     */
    void finish(long newObjects, long newElements) {
        for (FieldColumn field : fields) {
            if (field.plan.access().isWritten()) {
                field.buffer.takeSnapshot();
            }
        }
        for (int index = 0; allocates() && index < columns.size(); index++) {
            columns.get(index).lengthen(objects.count() + newObjects);
            if (!plan.isPrivate()) {
                columns.get(index).clear(objects.count(), columns.get(index).length);
            }
        }
        for (int kind = 0; elementBuffers != null && kind < elementBuffers.length; kind++) {
            if (elementBuffers[kind] != null) {
                elementBuffers[kind].lengthen(newElements);
            }
        }
        if (!plan.isPrivate() && newElements(Kind.REFERENCE) != null) {
            newElements(Kind.REFERENCE).clear(0, (int) newElements);
        }
    }

    /** Writes back either the changes by which threads synchronise, or all others. */
    void writeBack(boolean synchronizing) {
        List<FieldColumn> written = new ArrayList<>();
        for (FieldColumn field : fields) {
            if (field.plan.access().isWritten() && field.plan.synchronizes() == synchronizing) {
                written.add(field);
            }
        }
        for (int from = 1, to; !written.isEmpty() && from < objects.count(); from = to) {
            to = objects.endOfChunk(from);
            for (FieldColumn field : written) {
                field.writeBack(objects.chunkOf(from), from, to, commonClasses[from / CHUNK]);
            }
        }
        for (Elements each : elements) {
            if (each.access.isWritten() && (each.access.isAtomic() || each.dirtyMap != null) == synchronizing) {
                each.writeBack(starts.ints());
            }
        }
    }
}
