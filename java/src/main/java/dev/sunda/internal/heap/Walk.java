package dev.sunda.internal.heap;

import dev.sunda.OffloadException;
import dev.sunda.internal.heap.Schema.Supply;
import dev.sunda.internal.heap.Schema.ZonePlan;
import dev.sunda.internal.heap.Unfit.NewClasses.Stranger;
import java.lang.invoke.VarHandle;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** A copy, in arrays, of the objects that one kernel can reach. It belongs to one thread until it is frozen. */
final class Walk {
    /** As in {@code src/abi/heap.rs}. */
    static final int INTERLEAVED = 16;

    /** The entry of a reference that is written and never read. It is no number, so any store shows as a change. */
    static final int NOT_STORED = -1;

    /** About how much room a window's new objects usually get. */
    private static final long WINDOW_BYTES = 8 << 20;

    /** Where each window costs a walk, it gets this many times what the walk copied, within a share of the heap. */
    private static final int WINDOW_TO_WALK = 4, HEAP_TO_WINDOW = 8;

    /** What an array that stays in place costs a walk, in bytes that could have been copied. Its records take fewer. */
    private static final int IN_PLACE_BYTES = 256;

    final Allowance allowance;
    private final Schema schema;
    private final Zone[] zones;

    /** By handle, less one. Null stands for an input whose elements are not touched. */
    private final List<Buffer> buffers = new ArrayList<>();

    private final int inputCount;
    private final ArrayDeque<Zone> waiting = new ArrayDeque<>();

    /** Those of the roots, and then of the supplies. */
    private final int[] words;

    private int window = Integer.MAX_VALUE;
    private Object[] scratch = {};
    private Placements placements;
    private References references;
    private String failure;

    /**
     * @param objects the roots, and then by handle the arrays of primitives that are inputs in no zone
     * @param width how many times the usual room the device would like for a window
     * @param log null if the kernel reads nothing volatile in the objects
     * @throws Unfit if the kernel cannot run on them
     */
    static Walk of(Schema schema, Object[] objects, int items, int objectBudget, int elementBudget, int width,
            VolatileLog log, Allowance allowance) {
        if (log != null) {
            log.allowance = allowance;
        }
        Walk walk;
        try {
            walk = new Walk(schema, objects, log == null || log.mayGuess(), log, allowance);
        } catch (Numbering.WrongGuess shared) {
            if (log != null) {
                log.restart();
            }
            walk = new Walk(schema, objects, false, log, allowance);
        }
        walk.makeRoom(items, objectBudget, elementBudget, width);
        return walk;
    }

    private Walk(Schema schema, Object[] objects, boolean mayGuess, VolatileLog log, Allowance allowance) {
        this.allowance = allowance;
        this.schema = schema;
        int roots = schema.roots().length;
        inputCount = objects.length - roots;
        for (int index = roots; index < objects.length; index++) {
            buffers.add(objects[index] == null ? null : new Buffer(buffers.size() + 1, objects[index]));
        }
        words = new int[roots + schema.supplies().size()];
        zones = new Zone[schema.zones().size()];
        openZones(mayGuess, log);
        VarHandle.acquireFence();
        for (int root = 0; root < roots; root++) {
            words[root] = zones[schema.roots()[root]].number(objects[root]);
        }
        while (!waiting.isEmpty()) {
            waiting.remove().follow();
        }
        refuseSharedReferenceArrays();
        fillColumns();
        finishPlacing();
    }

    private void openZones(boolean mayGuess, VolatileLog log) {
        int id = 0, input = schema.roots().length;
        for (ZonePlan plan : schema.zones()) {
            zones[id++] = new Zone(this, plan);
        }
        for (Supply supply : schema.supplies()) {
            VolatileLog its = log != null && log.covers(input - schema.roots().length) ? log : null;
            Buffer buffer = supply.zone() == Schema.NO_ZONE ? null : zones[supply.zone()].supply(supply, its);
            words[input++] = buffer == null ? 0 : buffer.handle;
        }
        for (Zone zone : zones) {
            zone.open(mayGuess);
            if (zone.isWritten()) {
                zone.targets(Schema.Access::isWritten).forEach(Zone::markReplaceable);
            }
        }
    }

    private void refuseSharedReferenceArrays() {
        for (Zone zone : zones) {
            ReferenceElements written = zone.referenceElements;
            for (int id = 0; written != null && written.access.isWritten() && id < zones.length; id++) {
                ReferenceElements other = zones[id].referenceElements;
                if (other != null && other != written && written.sharesAnArrayWith(other)) {
                    throw new Unfit.SharedReferenceArray();
                }
            }
        }
    }

    private void fillColumns() {
        for (Zone zone : zones) {
            zone.close();
        }
        List<Stranger> strangers = new ArrayList<>();
        for (int id = 0; id < zones.length; id++) {
            zones[id].fill();
            for (Class<?> type : zones[id].strangers()) {
                strangers.add(new Stranger(id, type));
            }
        }
        if (!strangers.isEmpty()) {
            throw new Unfit.NewClasses(strangers);
        }
    }

    private void finishPlacing() {
        if (placements != null) {
            placements.close();
        }
        for (Buffer buffer : buffers) {
            if (buffer != null && buffer.isOwned && buffer.rowWriteBack != null) {
                buffer.takeSnapshot();
            }
        }
    }

    /** Whether one of these arrays may be in another zone too, and be written in either. */
    boolean isWrittenUnderTwoNames(Elements elements) {
        for (Zone zone : zones) {
            for (Elements other : zone.elements) {
                boolean isRival = other != elements && other.kind == elements.kind;
                if (isRival && (other.access.isWritten() || elements.access.isWritten())) {
                    return true;
                }
            }
        }
        return false;
    }

    private void makeRoom(int items, int objectBudget, int elementBudget, int width) {
        window = chooseWindow(items, objectBudget, elementBudget, width);
        long size = window == Integer.MAX_VALUE ? 0 : window;
        for (Zone zone : zones) {
            zone.finish(size * objectBudget, size * elementBudget);
        }
        int input = schema.roots().length;
        for (Supply supply : schema.supplies()) {
            switch (supply.sort()) {
                case FIRST_NEW -> words[input] = zones[supply.zone()].objects.count();
                case OBJECT_BUDGET -> words[input] = objectBudget;
                case ELEMENT_BUDGET -> words[input] = elementBudget;
                case BLOCK_MASK -> words[input] = Math.max(0, (int) size / INTERLEAVED - 1);
                default -> {}
            }
            input++;
        }
    }

    private int chooseWindow(int items, int objectBudget, int elementBudget, int width) {
        boolean allocates = false, sharesNewObjects = false;
        long bytesPerItem = 0, room = WINDOW_BYTES;
        for (Zone zone : zones) {
            allocates |= zone.allocates();
            sharesNewObjects |= zone.allocates() && !zone.plan.isPrivate();
            bytesPerItem += zone.bytesFor(objectBudget, elementBudget);
        }
        if (!allocates) {
            return Integer.MAX_VALUE;
        }
        if (bytesPerItem * items > room) {
            long wanted = Math.max(width * room, sharesNewObjects ? WINDOW_TO_WALK * cost() : 0);
            room = Math.max(room, Math.min(wanted, Runtime.getRuntime().maxMemory() / HEAP_TO_WINDOW));
        }
        room = Math.min(room, allowance.most() / 2);
        long places = (1L << 30) / Math.max(1, Math.max(objectBudget, elementBudget));
        long size = Math.min(Math.min(room / Math.max(1, bytesPerItem), places), 2L * items - 1);
        return Integer.highestOneBit((int) Math.max(size, INTERLEAVED));
    }

    private long cost() {
        long bytes = 0;
        for (Buffer buffer : buffers) {
            bytes += buffer != null && buffer.isOwned ? buffer.bytes() : IN_PLACE_BYTES;
        }
        return bytes;
    }

    /**
     * Gives the objects what the kernel changed. Volatile and atomic changes come last, so a thread that sees one sees
     * the plain changes too.
     *
     * @throws OffloadException if a change cannot be made, after making all the others
     */
    void writeBack() {
        for (boolean synchronizing : new boolean[] {false, true}) {
            for (Zone zone : zones) {
                zone.writeBack(synchronizing);
            }
            VarHandle.fullFence();
        }
        throwFailure();
    }

    /** The same number always gives the same object. */
    synchronized Object object(int zone, int number) {
        Object object = references().resolve(zone, number, Object.class);
        throwFailure();
        return object;
    }

    /** Lets other walks have its arrays. Nothing may be asked of it afterwards. */
    void release() {
        for (Buffer buffer : buffers) {
            if (buffer != null) {
                buffer.release();
            }
        }
        for (Zone zone : zones) {
            zone.objects.release();
        }
    }

    void conflict(String subject) {
        fail("another thread changed " + subject + " while items that use the results of their updates to it ran");
    }

    void fail(String message) {
        failure = failure == null ? message : failure;
    }

    private void throwFailure() {
        String message = failure;
        failure = null;
        if (message != null) {
            throw new OffloadException(message);
        }
    }

    boolean isWritten() {
        for (Zone zone : zones) {
            if (zone.isWritten()) {
                return true;
            }
        }
        return false;
    }

    /** Whether the kernel may write a field, or an element of an array of references. */
    boolean changesObjects() {
        for (Zone zone : zones) {
            if (zone.changesObjects()) {
                return true;
            }
        }
        return false;
    }

    boolean mayChangeWhatIsReadBy(Walk reader) {
        for (Zone zone : zones) {
            for (Zone read : reader.zones) {
                if (zone.mayChangeWhatIsReadIn(read)) {
                    return true;
                }
            }
        }
        return false;
    }

    /** Whether the kernel changes none of the walk's own arrays, and those hold no elements of the program's. */
    boolean isOnlyAView() {
        for (Buffer buffer : buffers) {
            if (buffer != null && buffer.isOwned && buffer.holdsRows) {
                return false;
            }
        }
        return window == Integer.MAX_VALUE && !changesObjects();
    }

    /** Whether the kernel finds the elements of some arrays of primitives through it. */
    boolean meetsArrays() {
        for (Zone zone : zones) {
            if (zone.elements.size() > (zone.referenceElements == null ? 0 : 1)) {
                return true;
            }
        }
        return false;
    }

    boolean hasOnly(Predicate<Object> isWanted) {
        for (Zone zone : zones) {
            for (int number = 1; number < zone.objects.count(); number++) {
                if (!isWanted.test(zone.objects.object(number))) {
                    return false;
                }
            }
        }
        return true;
    }

    /** Lets any number of launches use it, on any threads. Returns its own arrays, which have no spare elements. */
    Object[] freeze() {
        List<Object> columns = new ArrayList<>();
        for (Buffer buffer : buffers) {
            if (buffer != null && buffer.isOwned && buffer.array != null) {
                columns.add(buffer.freeze());
            }
        }
        return columns.toArray();
    }

    int window() {
        return window;
    }

    int[] words() {
        return words;
    }

    List<Buffer> buffers() {
        return buffers;
    }

    List<Buffer> inputs() {
        return buffers.subList(0, inputCount);
    }

    Buffer buffer(int handle) {
        return buffers.get(handle - 1);
    }

    Buffer newBuffer(Kind kind) {
        return add(new Buffer(buffers.size() + 1, kind, allowance));
    }

    Buffer keepInPlace(Object array) {
        allowance.take(IN_PLACE_BYTES);
        return add(new Buffer(buffers.size() + 1, array));
    }

    private Buffer add(Buffer buffer) {
        buffers.add(buffer);
        return buffer;
    }

    Zone zone(int id) {
        return zones[id];
    }

    void enqueue(Zone zone) {
        waiting.add(zone);
    }

    /** An array of at least this length, whose contents last until the next call. */
    Object[] scratch(int length) {
        return scratch.length >= length ? scratch : (scratch = new Object[Math.min(4 * length, Numbering.CHUNK)]);
    }

    Placements placements() {
        return placements == null ? placements = new Placements(allowance) : placements;
    }

    References references() {
        return references == null ? references = new References(this, zones.length) : references;
    }
}
