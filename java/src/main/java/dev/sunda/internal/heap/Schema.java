package dev.sunda.internal.heap;

import dev.sunda.internal.memory.Memory;
import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Map;

/**
 * What one kernel does with objects; {@code src/abi/heap.rs} defines each part. The kernel holds this for as long as it
 * lives, so classes are held weakly.
 *
 * @param roots the zone of each root
 */
record Schema(List<ZonePlan> zones, int[] roots, List<Supply> supplies) {
    static final int NO_ZONE = -1;

    /** @param classes null if the code does not depend on them */
    record ZonePlan(boolean needsIdentity, boolean isPrivate, List<KnownClass> classes, List<KnownClass> allocated,
            Map<Kind, Access> elements) {}

    record KnownClass(int id, WeakReference<Class<?>> type) {}

    /** @param writeBack null if objects that existed before are not written */
    record Access(boolean isRead, WriteBack writeBack, int target) {
        static final Access NONE = new Access(false, null, NO_ZONE);

        boolean isWritten() {
            return writeBack != null;
        }

        boolean isAtomic() {
            return isWritten() && writeBack != WriteBack.STORE;
        }

        boolean needsValue() {
            return isRead || isAtomic();
        }
    }

    record FieldPlan(String name, WeakReference<Class<?>> owner, WeakReference<Class<?>> type, int modifiers,
            long offset, Kind kind, Access access) {
        /** The field is null if its class has been unloaded, and then no object has it. */
        static FieldPlan of(Field field, Kind kind, Access access) {
            if (field == null) {
                return new FieldPlan("", new WeakReference<>(null), new WeakReference<>(null), 0, 0, kind, access);
            }
            Class<?> owner = field.getDeclaringClass();
            return new FieldPlan(owner.getName() + "." + field.getName(), new WeakReference<>(owner),
                    new WeakReference<>(field.getType()), field.getModifiers(), Memory.offsetOf(field), kind, access);
        }

        boolean isStatic() {
            return Modifier.isStatic(modifiers);
        }

        /** Whether another thread may take a change of it as a sign that other changes have been made. */
        boolean synchronizes() {
            return Modifier.isVolatile(modifiers) || access.isAtomic();
        }
    }

    /** An input that the walk makes. The parts that its sort does not have are null or {@link #NO_ZONE}. */
    record Supply(Sort sort, int zone, Kind element, FieldPlan field) {}

    /** The native library names these by ordinal. */
    enum Sort {
        FIELD, CLASSES, LENGTHS, STARTS, BACKING, NEW_ELEMENTS, FIRST_NEW, OBJECT_BUDGET, ELEMENT_BUDGET, BLOCK_MASK,
        HASHES, FIELD_MARKS, ELEMENT_MARKS
    }
}
