package dev.sunda.behaviour.harness;

import static org.junit.jupiter.api.Assertions.fail;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Compares two object graphs, of any depth: classes, values, and which references are the same object. Classes are
 * compared by name, so that the graphs may come from two loaders.
 */
final class Graphs {
    private static final int STEPS_SHOWN = 12;

    /** The instance fields that a class declares, by name. */
    private static final ClassValue<Map<String, Field>> FIELDS = new ClassValue<>() {
        @Override
        protected Map<String, Field> computeValue(Class<?> declarer) {
            Map<String, Field> fields = new LinkedHashMap<>();
            for (Field field : declarer.getDeclaredFields()) {
                if (Modifier.isStatic(field.getModifiers())) continue;
                field.setAccessible(true);
                fields.put(field.getName(), field);
            }
            return fields;
        }
    };

    /** Two references that should correspond. The step from the parent is an index, or text. */
    private record Pair(Pair parent, Object step, Object want, Object got) {
        String place() {
            StringBuilder place = new StringBuilder();
            Pair pair = this;
            for (int shown = 0; pair != null && shown < STEPS_SHOWN; shown++, pair = pair.parent) {
                place.insert(0, pair.step instanceof Integer index ? "[" + index + "]" : pair.step);
            }
            return (pair == null ? "" : "...") + place;
        }
    }

    private final Map<Object, Pair> wanted = new IdentityHashMap<>(), found = new IdentityHashMap<>();
    private final Deque<Pair> pending = new ArrayDeque<>();

    /** Objects that an earlier call has met must correspond as they did there. */
    void compare(String place, Object want, Object got) {
        pending.add(new Pair(null, place, want, got));
        drain();
    }

    /** Compares only elements {@code from} to {@code to - 1} of two arrays. */
    void compareElements(String place, Object want, Object got, int from, int to) {
        elements(new Pair(null, place, want, got), want, got, from, to);
        drain();
    }

    private void drain() {
        while (!pending.isEmpty()) visit(pending.remove());
    }

    private void visit(Pair pair) {
        Object want = pair.want, got = pair.got;
        if (want == null && got == null) return;
        requireEqual(pair, kind(want), kind(got));
        if (!isFirstMeeting(pair)) return;
        if (want.getClass().isArray()) {
            arrays(pair, want, got);
        } else if (want instanceof Enum<?> constant) {
            requireEqual(pair, constant.name(), ((Enum<?>) got).name());
            if (want != got && want.getClass() == got.getClass()) fail(pair.place() + " is a copy of " + want);
        } else if (want.getClass().getModule().isNamed()) {
            jdkValues(pair, want, got);
        } else {
            fields(pair, want, got);
        }
    }

    private boolean isFirstMeeting(Pair pair) {
        Pair ofWanted = wanted.putIfAbsent(pair.want, pair), ofFound = found.putIfAbsent(pair.got, pair);
        if (ofWanted != null && ofWanted != ofFound) {
            fail(pair.place() + " and " + ofWanted.place() + " are two objects, but one after the plain loop");
        }
        if (ofFound != null && ofWanted != ofFound) {
            fail(pair.place() + " and " + ofFound.place() + " are one object, but two after the plain loop");
        }
        return ofWanted == null;
    }

    private void arrays(Pair pair, Object want, Object got) {
        int length = Array.getLength(want);
        if (length != Array.getLength(got)) requireEqual(pair, length + " long", Array.getLength(got) + " long");
        if (want instanceof Object[] || !Objects.deepEquals(want, got)) elements(pair, want, got, 0, length);
    }

    private void elements(Pair pair, Object want, Object got, int from, int to) {
        if (want instanceof Object[] references) {
            for (int k = from; k < to; k++) pending.add(new Pair(pair, k, references[k], ((Object[]) got)[k]));
        } else {
            for (int k = from; k < to; k++) primitives(new Pair(pair, k, Array.get(want, k), Array.get(got, k)));
        }
    }

    private void fields(Pair pair, Object want, Object got) {
        Class<?> ours = want.getClass(), theirs = got.getClass();
        for (; !ours.getModule().isNamed(); ours = ours.getSuperclass(), theirs = theirs.getSuperclass()) {
            for (Field field : FIELDS.get(ours).values()) {
                String name = field.getName();
                Pair values = new Pair(pair, "." + name, read(field, want), read(FIELDS.get(theirs).get(name), got));
                if (field.getType().isPrimitive()) primitives(values);
                else pending.add(values);
            }
        }
    }

    private static Object read(Field field, Object owner) {
        try {
            return field.get(owner);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    /** The JDK's fields are closed to reflection. */
    private void jdkValues(Pair pair, Object want, Object got) {
        Object contents = contents(want);
        if (contents != null) {
            arrays(pair, contents, contents(got));
        } else if (want instanceof Comparable || want instanceof Class) {
            requireEqual(pair, want.toString(), got.toString());
            if (isCachedBox(want) && want != got) fail(pair.place() + " is a copy of the cached box of " + want);
        } else if (want.getClass() != Object.class) {
            throw new IllegalArgumentException("cannot compare " + kind(want) + " at " + pair.place());
        }
    }

    /** An array of what a container holds, or null for anything else. */
    private static Object contents(Object value) {
        if (value instanceof Collection<?> collection) return collection.toArray();
        if (value instanceof Map<?, ?> map) {
            return map.entrySet().stream().flatMap(entry -> Stream.of(entry.getKey(), entry.getValue())).toArray();
        }
        if (value instanceof Optional<?> optional) return optional.stream().toArray();
        if (value instanceof AtomicBoolean atomic) return new boolean[] {atomic.get()};
        if (value instanceof AtomicInteger atomic) return new int[] {atomic.get()};
        if (value instanceof AtomicLong atomic) return new long[] {atomic.get()};
        if (value instanceof AtomicReference<?> atomic) return new Object[] {atomic.get()};
        if (value instanceof AtomicIntegerArray array) return upTo(array.length()).map(array::get).toArray();
        if (value instanceof AtomicLongArray array) return upTo(array.length()).mapToLong(array::get).toArray();
        if (value instanceof AtomicReferenceArray<?> array) return upTo(array.length()).mapToObj(array::get).toArray();
        return null;
    }

    private static IntStream upTo(int length) {
        return IntStream.range(0, length);
    }

    private static boolean isCachedBox(Object value) {
        Object boxedAgain = null;
        if (value instanceof Boolean box) boxedAgain = box.booleanValue();
        if (value instanceof Byte box) boxedAgain = box.byteValue();
        if (value instanceof Short box) boxedAgain = box.shortValue();
        if (value instanceof Character box) boxedAgain = box.charValue();
        if (value instanceof Integer box) boxedAgain = box.intValue();
        if (value instanceof Long box) boxedAgain = box.longValue();
        return boxedAgain == value;
    }

    private static String kind(Object value) {
        return value == null ? "null" : value.getClass().getTypeName();
    }

    private static void primitives(Pair pair) {
        requireEqual(pair, pair.want, pair.got);
    }

    private static void requireEqual(Pair pair, Object want, Object got) {
        if (!want.equals(got)) fail(pair.place() + " is " + got + ", but the plain loop gives " + want);
    }
}
