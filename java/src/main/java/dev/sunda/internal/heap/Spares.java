package dev.sunda.internal.heap;

import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.util.ArrayDeque;
import java.util.Iterator;

/**
 * Large arrays that launches have finished with. A new one costs more to clear and to fault in than to fill. They are
 * held weakly, so they never compete with the program for the heap.
 */
final class Spares {
    private static final int SMALLEST_BYTES = 16 << 10;
    private static final int MOST = 128;

    /** Latest first. */
    private static final ArrayDeque<WeakReference<Object>> ARRAYS = new ArrayDeque<>();

    static boolean isWorthKeeping(Kind kind, long length) {
        return length * kind.bytes >= SMALLEST_BYTES;
    }

    /** An array of an integer kind with at least this many elements, which may hold anything. */
    static Object take(Kind kind, int length, Allowance allowance) {
        Object spare = isWorthKeeping(kind, length) ? find(kind.arrayClass, length, length * 3L / 2) : null;
        if (spare != null) {
            allowance.reuse((long) Array.getLength(spare) * kind.bytes);
            return spare;
        }
        allowance.take((long) length * kind.bytes);
        return switch (kind.bytes) {
            case 1 -> new byte[length];
            case 2 -> new short[length];
            case 4 -> new int[length];
            default -> new long[length];
        };
    }

    static void give(Kind kind, Object array, Allowance allowance) {
        allowance.release((long) Array.getLength(array) * kind.bytes);
        if (isWorthKeeping(kind, Array.getLength(array))) {
            keep(array);
        }
    }

    /** Any table of chunks, or null. Some of its chunks are null, and the others may hold any objects. */
    static Object[][] takeChunks() {
        return (Object[][]) find(Object[][].class, 0, Integer.MAX_VALUE);
    }

    static void giveChunks(Object[][] chunks) {
        keep(chunks);
    }

    private static synchronized Object find(Class<?> type, int shortest, long longest) {
        for (Iterator<WeakReference<Object>> spares = ARRAYS.iterator(); spares.hasNext(); ) {
            Object array = spares.next().get();
            if (array == null) {
                spares.remove();
            } else if (array.getClass() == type
                    && Array.getLength(array) >= shortest
                    && Array.getLength(array) <= longest) {
                spares.remove();
                return array;
            }
        }
        return null;
    }

    private static synchronized void keep(Object array) {
        ARRAYS.addFirst(new WeakReference<>(array));
        if (ARRAYS.size() > MOST) {
            ARRAYS.removeLast();
        }
    }

    private Spares() {}
}
