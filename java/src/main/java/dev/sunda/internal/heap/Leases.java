package dev.sunda.internal.heap;

import static java.lang.invoke.MethodType.methodType;

import dev.sunda.internal.Trusted;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.nio.Buffer;

/**
 * Keeps the arena of a buffer or a segment open while a kernel uses its memory, as the JDK does for a channel's read.
 * The native library finds these methods by name and descriptor.
 */
final class Leases {
    private static final Runnable NO_ARENA = () -> {};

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

    /** Returns what ends the lease, or null if the view's arena is closed or is confined to another thread. */
    static Runnable take(Object view) throws Throwable {
        Object segment = view instanceof Buffer ? (Object) SEGMENT_OF_BUFFER.invokeExact(view) : view;
        if (segment == null) return NO_ARENA;
        Object session = (Object) SESSION_OF_SEGMENT.invokeExact(segment);
        try {
            return new Held(session, (Object) ACQUIRE.invokeExact(session));
        } catch (RuntimeException refused) {
            // An item that uses the view meets the same on the JVM, and throws with its own frames.
            return null;
        }
    }

    static void end(Runnable lease) {
        lease.run();
    }

    private record Held(Object session, Object handle) implements Runnable {
        @Override
        public void run() {
            try {
                RELEASE.invokeExact(session, handle);
            } catch (Throwable e) {
                throw new IllegalStateException(e);
            }
        }
    }

    private static MethodHandle generic(MethodHandle handle) {
        return handle.asType(handle.type().generic());
    }

    private Leases() {}
}
