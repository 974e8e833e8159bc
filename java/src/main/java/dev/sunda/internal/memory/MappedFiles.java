package dev.sunda.internal.memory;

import java.lang.reflect.Field;
import java.nio.Buffer;
import java.nio.MappedByteBuffer;

/** Tells the buffers and segments whose memory may be a file's, and so can vanish while they are open. */
final class MappedFiles {
    private static final long ABSENT = -1, DESCRIPTOR = offsetOf(MappedByteBuffer.class, "fd");

    /** Only a buffer that allocated or mapped its own memory has one. */
    private static final ClassValue<Long> CLEANER = new ClassValue<>() {
        @Override
        protected Long computeValue(Class<?> type) {
            return offsetOf(type, "cleaner");
        }
    };

    /** Where a slice, a duplicate or a typed view keeps the buffer that it shows. */
    private static final ClassValue<Long> BYTES = new ClassValue<>() {
        @Override
        protected Long computeValue(Class<?> type) {
            return Math.max(offsetOf(type, "bb"), offsetOf(type, "att"));
        }
    };

    /** False only for what comes from {@code allocateDirect}. A segment, or a buffer from JNI, may show anything. */
    static boolean mayBeMapped(Object view) {
        if (!(view instanceof Buffer)) return true;
        if (view instanceof MappedByteBuffer && read(view, DESCRIPTOR) != null) return true;
        return read(view, CLEANER.get(view.getClass())) == null && mayBeMapped(read(view, BYTES.get(view.getClass())));
    }

    private static Object read(Object holder, long offset) {
        return offset == ABSENT ? null : Memory.getReference(holder, offset);
    }

    private static long offsetOf(Class<?> type, String name) {
        for (Class<?> each = type; each != null; each = each.getSuperclass()) {
            for (Field field : each.getDeclaredFields()) {
                if (field.getName().equals(name) && !field.getType().isPrimitive()) return Memory.offsetOf(field);
            }
        }
        return ABSENT;
    }

    private MappedFiles() {}
}
