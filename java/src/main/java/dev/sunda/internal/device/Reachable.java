package dev.sunda.internal.device;

import dev.sunda.internal.loader.NativeLibrary;
import dev.sunda.internal.memory.Memory;
import dev.sunda.internal.memory.Views;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.Buffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * All that some arguments of a scope stand for. It follows arrays, the program's own objects and the collections of
 * {@code java.util}, but no other object of the JDK's, whose owner could not be expected to say when that changes.
 */
final class Reachable {
    private static final ClassValue<Sort> SORTS = new ClassValue<>() {
        @Override
        protected Sort computeValue(Class<?> type) {
            if (type.isArray()) {
                return type.componentType().isPrimitive() ? Sort.PRIMITIVES : Sort.REFERENCES;
            }
            return isView(type) ? Sort.VIEW : isProgramsOwn(type) || isOfCollection(type) ? Sort.OBJECT : Sort.OTHER;
        }
    };

    /** By class, the offsets of the fields that may lead on. */
    private static final ClassValue<long[]> FIELDS = new ClassValue<>() {
        @Override
        protected long[] computeValue(Class<?> type) {
            return lineageOf(type)
                    .filter(each -> isProgramsOwn(each) || isOfCollection(each))
                    .flatMap(Reachable::fieldsOf)
                    .filter(field -> !field.getType().isPrimitive() && !Modifier.isStatic(field.getModifiers()))
                    .mapToLong(Memory::offsetOf)
                    .toArray();
        }
    };

    /** So many arrays of under so many elements, in fields, cost each launch more than copying them all would. */
    private static final int MANY = 4096, SHORT = 64;

    /** Arrays, views and objects. */
    final Set<Object> all = Collections.newSetFromMap(new IdentityHashMap<>());

    /** The short arrays that are not among those, since there are too many. */
    final Set<Object> leftOut = Collections.newSetFromMap(new IdentityHashMap<>());

    /** Those of primitives that are worth keeping on a GPU. A view on the heap stands for its array. */
    final List<Object> arrays = new ArrayList<>();

    /** Those outside the heap. */
    final List<Object> views = new ArrayList<>();

    /** Whether any is an object or an array that may hold one, as against a table of rows. */
    boolean hasObjects;

    /** Whether it could not look into objects and views, for want of the native library. No GPU can be used then. */
    boolean isIncomplete;

    private final ArrayDeque<Object> waiting = new ArrayDeque<>();
    private final List<Object> shortInFields = new ArrayList<>();

    private enum Sort { PRIMITIVES, REFERENCES, VIEW, OBJECT, OTHER }

    /** @param named what the scope names, or null if it is being opened */
    Reachable(Collection<Object> arguments, Set<Object> named) {
        arguments.forEach(this::add);
        while (!waiting.isEmpty()) {
            follow(waiting.remove());
        }
        for (Object array : shortInFields) {
            if (named == null ? shortInFields.size() < MANY : named.contains(array)) {
                add(array);
            } else {
                leftOut.add(array);
            }
        }
    }

    static boolean canBeResident(Object argument) {
        return SORTS.get(argument.getClass()) != Sort.OTHER;
    }

    /** Whether it is an array of primitives, or a nested array of those. */
    static boolean holdsPrimitives(Class<?> type) {
        return type.isArray() && (type.componentType().isPrimitive() || holdsPrimitives(type.componentType()));
    }

    private static boolean isView(Class<?> type) {
        return Buffer.class.isAssignableFrom(type) || Runtime.version().feature() >= Views.FIRST_JDK_WITH_SEGMENTS
                && lineageOf(type).anyMatch(each -> each.getName().equals(Views.SEGMENT_CLASS));
    }

    private static Stream<Class<?>> lineageOf(Class<?> type) {
        return Stream.iterate(type, Objects::nonNull, Class::getSuperclass);
    }

    /** None if the class of one is missing, as an optional library's may be. What they lead to is then copied. */
    private static Stream<Field> fieldsOf(Class<?> type) {
        try {
            return Stream.of(type.getDeclaredFields());
        } catch (NoClassDefFoundError missing) {
            return Stream.empty();
        }
    }

    private static boolean isProgramsOwn(Class<?> type) {
        ClassLoader loader = type.getClassLoader();
        return loader != null && loader != ClassLoader.getPlatformClassLoader()
                && !type.getName().startsWith("dev.sunda.internal.");
    }

    private static boolean isOfCollection(Class<?> type) {
        return type.getPackageName().equals("java.util")
                && Stream.of(Collection.class, Map.class, Map.Entry.class).anyMatch(it -> it.isAssignableFrom(type));
    }

    private static boolean isOfPrimitives(Object object) {
        return SORTS.get(object.getClass()) == Sort.PRIMITIVES;
    }

    private void add(Object object) {
        if (object != null && canBeResident(object) && all.add(object)) {
            (isOfPrimitives(object) ? arrays : waiting).add(object);
        }
    }

    private void follow(Object object) {
        if (object instanceof Object[] elements) {
            hasObjects |= !holdsPrimitives(object.getClass());
            for (Object element : elements) {
                add(element);
            }
        } else if (!NativeLibrary.load(false)) {
            isIncomplete = true;
        } else if (SORTS.get(object.getClass()) == Sort.OBJECT) {
            hasObjects = true;
            for (long offset : FIELDS.get(object.getClass())) {
                Object value = Memory.getReference(object, offset);
                if (value != null && isOfPrimitives(value) && Array.getLength(value) < SHORT) {
                    shortInFields.add(value);
                } else {
                    add(value);
                }
            }
        } else {
            // A buffer's position, limit and order are fields like any object's.
            hasObjects |= object instanceof Buffer;
            Views.Extent extent = Views.extentOf(object);
            if (extent.array() != null) {
                add(extent.array());
            } else if (extent.bytes() > 0) {
                views.add(object);
            }
        }
    }
}
