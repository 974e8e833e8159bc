package dev.sunda.internal.heap;

import dev.sunda.behaviour.harness.Device;
import dev.sunda.internal.heap.Schema.Access;
import dev.sunda.internal.heap.Schema.FieldPlan;
import dev.sunda.internal.heap.Schema.KnownClass;
import dev.sunda.internal.heap.Schema.Sort;
import dev.sunda.internal.heap.Schema.Supply;
import dev.sunda.internal.heap.Schema.ZonePlan;
import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.stream.IntStream;

/** A schema that a test writes, and a walk whose arrays the test then reads and writes as a kernel would. */
final class Plan {
    private final List<ZonePlan> zones = new ArrayList<>();
    private final List<Supply> supplies = new ArrayList<>();
    private final List<Integer> rootZones = new ArrayList<>();
    private final List<Object> objects = new ArrayList<>();
    Walk walk;

    static void loadLibrary() {
        new Device("cpu").forEach(1, i -> {});
    }

    static Access read(int target) {
        return new Access(true, null, target);
    }

    static Access read() {
        return read(Schema.NO_ZONE);
    }

    static Access updated(WriteBack mode, int target) {
        return new Access(true, mode, target);
    }

    static Access updated(WriteBack mode) {
        return updated(mode, Schema.NO_ZONE);
    }

    /** Each class's id is its position. */
    static List<KnownClass> known(Class<?>... types) {
        return IntStream.range(0, types.length)
                .mapToObj(id -> new KnownClass(id, new WeakReference<>(types[id])))
                .toList();
    }

    int zone() {
        return zone(false, false, null, List.of());
    }

    int zone(boolean needsIdentity, boolean isPrivate, List<KnownClass> classes, List<KnownClass> allocated) {
        zones.add(new ZonePlan(needsIdentity, isPrivate, classes, allocated, new EnumMap<>(Kind.class)));
        return zones.size() - 1;
    }

    /** Returns the zone. Its number is the word at the root's position. */
    int root(int zone, Object object) {
        rootZones.add(zone);
        objects.add(object);
        return zone;
    }

    /** This and the following return the supply's position. */
    int supply(Sort sort, int zone) {
        return add(new Supply(sort, zone, null, null));
    }

    int field(int zone, Class<?> owner, String name, Access access) {
        Field field = Arrays.stream(owner.getDeclaredFields())
                .filter(each -> each.getName().equals(name))
                .findAny()
                .orElseThrow();
        Kind kind = Kind.ofElements(field.getType().arrayType());
        return add(new Supply(Sort.FIELD, zone, null, FieldPlan.of(field, kind, access)));
    }

    /** Adds the column of backing arrays, and at the next position that of starts. */
    int elements(int zone, Kind kind, Access access) {
        zones.get(zone).elements().put(kind, access);
        int backings = add(new Supply(Sort.BACKING, zone, kind, null));
        supply(Sort.STARTS, zone);
        return backings;
    }

    int arena(int zone, Kind kind, int target) {
        zones.get(zone).elements().put(kind, new Access(false, null, target));
        return add(new Supply(Sort.NEW_ELEMENTS, zone, kind, null));
    }

    private int add(Supply supply) {
        supplies.add(supply);
        return supplies.size() - 1;
    }

    Schema schema() {
        return new Schema(zones, rootZones.stream().mapToInt(zone -> zone).toArray(), supplies);
    }

    /** @param inputs the arrays that are in no zone */
    void walk(Object... inputs) {
        walkWithBudget(1, 0, 0, inputs);
    }

    void walkWithBudget(int items, int objectBudget, int elementBudget, Object... inputs) {
        List<Object> all = new ArrayList<>(objects);
        all.addAll(Arrays.asList(inputs));
        walk = Walk.of(schema(), all.toArray(), items, objectBudget, elementBudget, 1, null, new Allowance(Long.MAX_VALUE, true));
    }

    int word(int supply) {
        return walk.words()[rootZones.size() + supply];
    }

    Buffer buffer(int supply) {
        return walk.buffer(word(supply));
    }

    int[] ints(int supply) {
        return buffer(supply).ints();
    }

    /** The entries of a column, without any spare ones. */
    long[] entries(int supply) {
        return IntStream.range(0, buffer(supply).length).mapToLong(buffer(supply)::get).toArray();
    }

    Buffer backing(int elements, int number) {
        return walk.buffer(ints(elements)[number]);
    }

    int start(int elements, int number) {
        return ints(elements + 1)[number];
    }

    int count(int zone) {
        return walk.zone(zone).objects.count() - 1;
    }
}
