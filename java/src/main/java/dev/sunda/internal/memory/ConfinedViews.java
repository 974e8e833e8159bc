package dev.sunda.internal.memory;

import dev.sunda.internal.threads.Daemons;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.Buffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;

/**
 * Finds the segments and buffers of confined arenas that a body holds, without the native library. It looks in the
 * fields that are declared to hold one, in the body and in the objects nearest to it.
 */
public final class ConfinedViews {
    private static final int FIRST_JDK = 22;
    private static final int MAX_DEPTH = 3, MAX_CLASSES = 32;

    private static final ClassValue<ConfinedViews> OF_CLASSES = new ClassValue<>() {
        @Override
        protected ConfinedViews computeValue(Class<?> bodyClass) {
            return new ConfinedViews(bodyClass);
        }
    };

    /** Each is the fields that lead from a body to a view. */
    private final List<List<Field>> paths = new ArrayList<>();

    /** Only JDKs that have segments may touch it. */
    private static final class Segments {
        static final Class<?> TYPE;
        static final Method OF_BUFFER, IS_ACCESSIBLE_BY;

        /** It never runs, and so owns no arena. */
        static final Thread STRANGER = Daemons.unstarted("sunda-stranger", 0, null);

        static {
            try {
                TYPE = Class.forName("java.lang.foreign.MemorySegment");
                OF_BUFFER = TYPE.getMethod("ofBuffer", Buffer.class);
                IS_ACCESSIBLE_BY = TYPE.getMethod("isAccessibleBy", Thread.class);
            } catch (ReflectiveOperationException missing) {
                throw new LinkageError("this JDK's memory segments are not those of JDK " + FIRST_JDK, missing);
            }
        }
    }

    public static ConfinedViews of(Class<?> bodyClass) {
        return OF_CLASSES.get(bodyClass);
    }

    private ConfinedViews(Class<?> bodyClass) {
        if (Runtime.version().feature() < FIRST_JDK) {
            return;
        }
        Queue<List<Field>> holders = new ArrayDeque<>();
        addFields(bodyClass, List.of(), holders);
        for (int seen = 0; seen < MAX_CLASSES && !holders.isEmpty(); seen++) {
            List<Field> path = holders.remove();
            addFields(path.get(path.size() - 1).getType(), path, holders);
        }
    }

    private void addFields(Class<?> holder, List<Field> path, Queue<List<Field>> holders) {
        try {
            for (Class<?> type = holder; type != null && type.getClassLoader() != null; type = type.getSuperclass()) {
                for (Field field : type.getDeclaredFields()) {
                    Class<?> held = field.getType();
                    boolean isView = held.getName().equals("java.lang.foreign.MemorySegment")
                            || Buffer.class.isAssignableFrom(held);
                    boolean leadsOn = held.getClassLoader() != null && !held.isArray() && path.size() + 1 < MAX_DEPTH;
                    if ((isView || leadsOn) && !Modifier.isStatic(field.getModifiers()) && field.trySetAccessible()) {
                        List<Field> longer = new ArrayList<>(path);
                        longer.add(field);
                        (isView ? paths : holders).add(longer);
                    }
                }
            }
        } catch (LinkageError | SecurityException unreadable) {
            // A field's class is missing, or may not be looked into. What was found before it still counts.
        }
    }

    /** The body must be of the class that this was made for. */
    public boolean areIn(Object body) {
        for (int index = 0; index < paths.size(); index++) {
            if (leadsToConfined(body, paths.get(index))) {
                return true;
            }
        }
        return false;
    }

    private static boolean leadsToConfined(Object value, List<Field> path) {
        try {
            for (int step = 0; step < path.size() && value != null; step++) {
                value = path.get(step).get(value);
            }
            return isConfined(value);
        } catch (IllegalAccessException unreadable) {
            return false;
        }
    }

    /** Takes a buffer, a segment or null. The native library finds this method by name and descriptor. */
    static boolean isConfined(Object view) {
        if (Runtime.version().feature() < FIRST_JDK) {
            return false;
        }
        try {
            if (view instanceof Buffer buffer) {
                view = buffer.isDirect() ? Segments.OF_BUFFER.invoke(null, buffer) : null;
            }
            return view != null && !(boolean) Segments.IS_ACCESSIBLE_BY.invoke(view, Segments.STRANGER);
        } catch (ReflectiveOperationException unreadable) {
            return false;
        }
    }
}
