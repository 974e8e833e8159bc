package dev.sunda.internal.heap;

import dev.sunda.internal.heap.Schema.Access;
import dev.sunda.internal.heap.Schema.FieldPlan;
import dev.sunda.internal.heap.Schema.KnownClass;
import dev.sunda.internal.heap.Schema.Sort;
import dev.sunda.internal.heap.Schema.Supply;
import dev.sunda.internal.heap.Schema.ZonePlan;
import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;

/** Reads what {@code src/runtime/marshal/schema.rs} wrote. */
final class SchemaReader {
    private static final int NONE = -1;

    private final IntBuffer words;
    private final Iterator<Object> members;

    SchemaReader(int[] words, Object[] members) {
        this.words = IntBuffer.wrap(words);
        this.members = Arrays.asList(members).iterator();
    }

    Schema schema() {
        List<ZonePlan> zones = new ArrayList<>();
        for (int left = words.get(); left > 0; left--) {
            zones.add(new ZonePlan(flag(), flag(), classes(), classes(), elements()));
        }
        int[] roots = new int[words.get()];
        words.get(roots);
        List<Supply> supplies = new ArrayList<>();
        for (int left = words.get(); left > 0; left--) {
            Sort sort = Sort.values()[words.get()];
            boolean hasField = sort == Sort.FIELD || sort == Sort.FIELD_MARKS;
            supplies.add(new Supply(sort, words.get(), kind(), hasField ? field() : null));
        }
        return new Schema(zones, roots, supplies);
    }

    private List<KnownClass> classes() {
        int count = words.get();
        List<KnownClass> classes = new ArrayList<>();
        while (classes.size() < count) {
            classes.add(new KnownClass(words.get(), new WeakReference<>((Class<?>) members.next())));
        }
        return count == NONE ? null : classes;
    }

    private Map<Kind, Access> elements() {
        Map<Kind, Access> elements = new EnumMap<>(Kind.class);
        for (int left = words.get(); left > 0; left--) {
            elements.put(kind(), access());
        }
        return elements;
    }

    private FieldPlan field() {
        return FieldPlan.of((Field) members.next(), kind(), access());
    }

    private Access access() {
        boolean isRead = flag();
        int mode = words.get();
        return new Access(isRead, mode == NONE ? null : WriteBack.values()[mode], words.get());
    }

    private Kind kind() {
        int ordinal = words.get();
        return ordinal == NONE ? null : Kind.numbered(ordinal);
    }

    private boolean flag() {
        return words.get() != 0;
    }
}
