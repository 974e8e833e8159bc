package dev.sunda.internal.heap;

import static java.lang.invoke.MethodType.methodType;

import dev.sunda.internal.Trusted;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.nio.Buffer;

/**
 * Keeps the arena of a buffer or a segment open while a kernel uses its memory, as the JDK does for a channel's read.
 * The native library finds its methods by name and descriptor.
 */
final class Leases {
    /** Each takes and returns objects. */
    private static final MethodHandle SEGMENT_OF_BUFFER, SESSION_OF_SEGMENT, ACQUIRE, RELEASE;

    static {
        try {
            // In JDK 17 a session is a scope, whose acquisition gives a handle that its release takes.
            boolean hasScopes = Runtime.version().feature() < 19;
            var segment = Buffer.class.getDeclaredField("segment");
            Class<?> owner =
                    hasScopes ? segment.getType() : Class.forName("jdk.internal.foreign.AbstractMemorySegmentImpl");
            Method session = owner.getMethod(hasScopes ? "scope" : "sessionImpl");
            Method acquire = session.getReturnType().getMethod(hasScopes ? "acquire" : "acquire0");
            MethodHandle release = Trusted.LOOKUP.unreflect(hasScopes
                    ? session.getReturnType().getMethod("release", acquire.getReturnType())
                    : session.getReturnType().getMethod("release0"));
            SEGMENT_OF_BUFFER = generic(Trusted.LOOKUP.unreflectGetter(segment));
            SESSION_OF_SEGMENT = generic(Trusted.LOOKUP.unreflect(session));
            ACQUIRE = generic(Trusted.LOOKUP.unreflect(acquire));
            RELEASE = (hasScopes ? release : MethodHandles.dropArguments(release, 1, Object.class))
                    .asType(methodType(void.class, Object.class, Object.class));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("this JDK keeps its arenas in a way that Sunda does not know", e);
        }
    }

    /** The session is null if there is no arena. The native library reads {@code isMapped}. */
    private record Held(Object session, Object handle, boolean isMapped) {}

    /**
     * Returns what {@link #end} takes, or the view itself if it has neither an arena nor a file, or null if its arena
     * is closed or is confined to another thread.
     */
    static Object take(Object view) throws Throwable {
        Object session = sessionOf(view);
        boolean isMapped = MappedFiles.isMapped(view);
        if (session == null) return isMapped ? new Held(null, null, true) : view;
        try {
            return new Held(session, (Object) ACQUIRE.invokeExact(session), isMapped);
        } catch (RuntimeException refused) {
            // An item that uses the view meets the same on the JVM, and throws with its own frames.
            return null;
        }
    }

    static void end(Object lease) throws Throwable {
        Held held = (Held) lease;
        if (held.session != null) RELEASE.invokeExact(held.session, held.handle);
    }

    private static Object sessionOf(Object view) throws Throwable {
        Object segment = view instanceof Buffer ? (Object) SEGMENT_OF_BUFFER.invokeExact(view) : view;
        return segment == null ? null : (Object) SESSION_OF_SEGMENT.invokeExact(segment);
    }

    private static MethodHandle generic(MethodHandle handle) {
        return handle.asType(handle.type().generic());
    }

    private Leases() {}
}
