package dev.sunda.internal.memory;

import dev.sunda.internal.Trusted;
import java.lang.invoke.MethodHandle;
import java.lang.ref.Reference;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.Optional;

/** Where the memory of a buffer or a segment is. All but its constants need the native library. */
public final class Views {
    public static final int FIRST_JDK_WITH_SEGMENTS = 22;
    public static final String SEGMENT_CLASS = "jdk.internal.foreign.AbstractMemorySegmentImpl";

    private static final MethodHandle BASE_OF_BUFFER, ADDRESS_OF_BUFFER;

    /** Null on an earlier JDK. */
    private static final MethodHandle BASE, ADDRESS, BYTES, ACQUIRE, RELEASE;

    /**
     * @param array the array that holds it, or null if it is outside the heap
     * @param address only for memory outside the heap
     */
    public record Extent(Object array, long address, long bytes) {
        /** Both must be outside the heap. */
        public boolean overlaps(Extent other) {
            return address < other.address + other.bytes && other.address < address + bytes;
        }
    }

    static {
        try {
            BASE_OF_BUFFER = Trusted.LOOKUP.unreflect(Buffer.class.getDeclaredMethod("base"));
            ADDRESS_OF_BUFFER = Trusted.LOOKUP.unreflectGetter(Buffer.class.getDeclaredField("address"));
            boolean hasSegments = Runtime.version().feature() >= FIRST_JDK_WITH_SEGMENTS;
            Class<?> segment = hasSegments ? Class.forName(SEGMENT_CLASS) : null;
            BASE = methodOf(segment, "unsafeGetBase");
            ADDRESS = methodOf(segment, "unsafeGetOffset");
            BYTES = methodOf(segment, "byteSize");
            Class<?> session = hasSegments ? Class.forName("jdk.internal.foreign.MemorySessionImpl") : null;
            ACQUIRE = methodOf(session, "acquire0");
            RELEASE = methodOf(session, "release0");
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("this JDK keeps its buffers in a way that Sunda does not know", e);
        }
    }

    private static MethodHandle methodOf(Class<?> type, String name) throws ReflectiveOperationException {
        return type == null ? null : Trusted.LOOKUP.unreflect(type.getMethod(name));
    }

    /** That of a buffer goes up to its capacity. One that wraps a {@code CharSequence} has no bytes. */
    public static Extent extentOf(Object view) {
        try {
            if (view instanceof Buffer buffer) {
                long bytes = buffer.isDirect() ? (long) buffer.capacity() * bytesOfElement(buffer) : 0;
                return new Extent(BASE_OF_BUFFER.invoke(buffer), (long) ADDRESS_OF_BUFFER.invoke(buffer), bytes);
            }
            return new Extent(BASE.invoke(view), (long) ADDRESS.invoke(view), (long) BYTES.invoke(view));
        } catch (Throwable thrown) {
            throw Memory.unchecked(thrown);
        }
    }

    /**
     * Keeps a view's memory from being freed, as a channel does, until the result is run, on any thread. It throws what
     * an access would if the arena is closed or another thread's. Empty for an arena of an earlier JDK's previews.
     */
    public static Optional<Runnable> hold(Object view) {
        try {
            Object session = Leases.sessionOf(view);
            if (session != null && ACQUIRE == null) {
                return Optional.empty();
            }
            if (session != null) {
                ACQUIRE.invoke(session);
            }
            return Optional.of(() -> letGo(view, session));
        } catch (Throwable thrown) {
            throw Memory.unchecked(thrown);
        }
    }

    private static void letGo(Object view, Object session) {
        try {
            if (session != null) {
                RELEASE.invoke(session);
            }
        } catch (Throwable thrown) {
            throw Memory.unchecked(thrown);
        }
        Reference.reachabilityFence(view);
    }

    private static int bytesOfElement(Buffer buffer) {
        return buffer instanceof ByteBuffer ? Byte.BYTES
                : buffer instanceof ShortBuffer || buffer instanceof CharBuffer ? Short.BYTES
                : buffer instanceof LongBuffer || buffer instanceof DoubleBuffer ? Long.BYTES
                : Integer.BYTES;
    }

    private Views() {}
}
