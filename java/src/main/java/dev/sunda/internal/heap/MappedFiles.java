package dev.sunda.internal.heap;

import java.lang.reflect.Field;
import java.nio.Buffer;
import java.nio.MappedByteBuffer;

/** Tells the buffers and segments whose memory may be a file's, and so can vanish while they are open. */
final class MappedFiles {
    private static final long ABSENT = -1, DESCRIPTOR = offsetOf(MappedByteBuffer.class, "fd");

    /** Where a typed view keeps the {@code ByteBuffer} that it shows. */
    private static final ClassValue<Long> BYTES = new ClassValue<>() {
        @Override
        protected Long computeValue(Class<?> type) {
            return Math.max(offsetOf(type, "bb"), offsetOf(type, "att"));
        }
    };

    static boolean isMapped(Object view) {
        if (view instanceof MappedByteBuffer) return read(view, DESCRIPTOR) != null;
        if (view instanceof Buffer) return isMapped(read(view, BYTES.get(view.getClass())));
        // A segment's class does not tell: one made of a typed buffer, or reinterpreted, is a plain native one.
        return view != null && view.getClass().getName().startsWith("jdk.internal.foreign.");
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
