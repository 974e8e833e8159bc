package dev.sunda.internal.heap;

import dev.sunda.internal.heap.Schema.KnownClass;
import java.util.List;

/** A few classes and their ids, held strongly for the length of one walk. */
final class Classes {
    static final int NONE = -1;

    private final int[] ids;
    private final Class<?>[] types;

    Classes(List<KnownClass> known) {
        ids = new int[known.size()];
        types = new Class<?>[ids.length];
        for (int index = 0; index < ids.length; index++) {
            ids[index] = known.get(index).id();
            types[index] = known.get(index).type().get();
        }
    }

    int idOf(Class<?> type) {
        for (int index = 0; index < types.length; index++) {
            if (types[index] == type) {
                return ids[index];
            }
        }
        return NONE;
    }

    /** Null if there is none. */
    Class<?> withId(int id) {
        for (int index = 0; index < ids.length; index++) {
            if (ids[index] == id) {
                return types[index];
            }
        }
        return null;
    }
}
