package dev.sunda.internal.agent;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Learns the JDK's classes and fields from samples, since their names differ between versions. Whatever is not as
 * expected is an {@link IllegalStateException}. It is for one thread at a time.
 */
final class Probe {
    /** A field that has been opened. */
    record Part(Field field) {
        Object of(Object object) {
            try {
                return field.get(object);
            } catch (IllegalAccessException impossible) {
                throw new IllegalStateException(impossible);
            }
        }
    }

    private final Consumer<AccessibleObject> opener;
    private Evaluation captured;

    Probe(Consumer<AccessibleObject> opener) {
        this.opener = opener;
    }

    /** Takes a sample stream. It is empty, and runs only for its result. */
    void capture(Evaluation stream) {
        require(captured == null, "one stream is evaluated twice");
        captured = stream;
        stream.run();
    }

    /** The parallel stream that this thread has ended since the last call. */
    Evaluation captured() {
        Evaluation stream = captured;
        require(stream != null, "a parallel stream is evaluated in another way");
        captured = null;
        return stream;
    }

    /** The only field of the sample that holds this value. */
    Part holding(Object sample, Object value) {
        return find(sample, sample.getClass(), isThat(value));
    }

    /** The same, of the fields that it inherits. */
    Part inheriting(Object sample, Object value) {
        return find(sample, sample.getClass().getSuperclass(), isThat(value));
    }

    /** The only field of the sample that holds an object of this type. */
    Part holdingA(Object sample, Class<?> type) {
        return find(sample, sample.getClass(), type::isInstance);
    }

    /** The first field that a class declares of an acceptable type, or null. Any thread may call it. */
    Part declaredBy(Class<?> owner, Predicate<Class<?>> isOfType) {
        for (Field field : owner.getDeclaredFields()) {
            if (!Modifier.isStatic(field.getModifiers()) && isOfType.test(field.getType())) {
                opener.accept(field);
                return new Part(field);
            }
        }
        return null;
    }

    private static Predicate<Object> isThat(Object value) {
        return value instanceof Number || value instanceof Boolean ? value::equals : other -> other == value;
    }

    private Part find(Object sample, Class<?> lowest, Predicate<Object> isWanted) {
        List<Part> found = new ArrayList<>();
        for (Class<?> type = lowest; type != null; type = type.getSuperclass()) {
            for (Field field : type.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers())) {
                    opener.accept(field);
                    Part part = new Part(field);
                    if (isWanted.test(part.of(sample))) {
                        found.add(part);
                    }
                }
            }
        }
        if (found.size() != 1) {
            throw new IllegalStateException(sample.getClass().getName() + " has other fields");
        }
        return found.get(0);
    }

    static void require(boolean isAsExpected, String otherwise) {
        if (!isAsExpected) {
            throw new IllegalStateException(otherwise);
        }
    }
}
