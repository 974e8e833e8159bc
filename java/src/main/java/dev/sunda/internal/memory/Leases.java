package dev.sunda.internal.memory;

import dev.sunda.internal.Trusted;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.VarHandle;
import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.Buffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;

/**
 * Keeps the memory of a buffer or a segment from being freed while a kernel uses it. The native library finds its
 * methods by name and descriptor.
 *
 * <p>To acquire the arena, as a channel does, would make another thread's {@code close()} throw. But an arena frees its
 * memory in close actions, newest first. So a lease sees to it that the newest is a {@link Gate}, which waits for the
 * kernels. What is allocated after that is freed before it, and is no part of that lease.
 */
final class Leases {
    private static final String UNKNOWN = "this JDK keeps its arenas in a way that Sunda does not know";
    /** In JDK 17 a session is a scope. */
    private static final boolean HAS_SCOPES = Runtime.version().feature() < 19;

    /** Each takes and returns objects. */
    private static final MethodHandle SEGMENT_OF_BUFFER, SESSION_OF_SEGMENT;

    /** By session. Nothing in a gate leads back to that. */
    private static final Map<Object, Gate> GATES = new WeakHashMap<>();

    static {
        try {
            Field segment = Buffer.class.getDeclaredField("segment");
            Class<?> owner =
                    HAS_SCOPES ? segment.getType() : Class.forName("jdk.internal.foreign.AbstractMemorySegmentImpl");
            SEGMENT_OF_BUFFER = getter(segment);
            SESSION_OF_SEGMENT = caller(owner.getMethod(HAS_SCOPES ? "scope" : "sessionImpl"));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(UNKNOWN, e);
        }
    }

    /** It is first used when a view has a session, since JDK 17 has their class only in an optional module. */
    private static final class Sessions {
        static final MethodHandle OWNER, IS_ALIVE, KIND, ADD_CLOSE_ACTION, ACTIONS, NEWEST_ACTION, OLDER_ACTION;

        static {
            try {
                String name = HAS_SCOPES ? "ResourceScopeImpl" : "MemorySessionImpl";
                Class<?> type = Class.forName("jdk.internal.foreign." + name);
                Field actions = type.getDeclaredField("resourceList");
                Field newest = actions.getType().getDeclaredField("fst");
                OWNER = caller(type.getMethod("ownerThread"));
                IS_ALIVE = caller(type.getMethod("isAlive"));
                KIND = caller(type.getMethod(HAS_SCOPES ? "isImplicit" : "isCloseable"));
                ADD_CLOSE_ACTION = caller(type.getMethod("addCloseAction", Runnable.class));
                ACTIONS = getter(actions);
                NEWEST_ACTION = getter(newest);
                OLDER_ACTION = getter(newest.getType().getDeclaredField("next"));
            } catch (ReflectiveOperationException e) {
                throw new LinkageError(UNKNOWN, e);
            }
        }
    }

    /** The native library reads the flags. */
    private static final class Held {
        /** Null if no other thread can close the view's arena. */
        final Gate gate;

        final boolean mayBeMapped;
        /** Another thread's {@code close()} is waiting. */
        volatile boolean isRecalled;

        Held(Gate gate, boolean mayBeMapped) {
            this.gate = gate;
            this.mayBeMapped = mayBeMapped;
        }
    }

    /** The close action of a shared arena, which returns once no kernel uses that. */
    private static final class Gate implements Runnable {
        private final List<Held> leases = new ArrayList<>();
        /** What the newest action was when the gate was last added. Null before then. */
        private WeakReference<Object> covered;

        private boolean isClosing;

        /** False if the arena is closed, or is about to be. */
        synchronized boolean admit(Held lease, Object session, Object actions) throws Throwable {
            if (isClosing) return false;
            // The gate came after the covered action, so it is the newest if only one did. It is thus added at most once
            // for each of the arena's own actions.
            Object newest = (Object) Sessions.NEWEST_ACTION.invokeExact(actions);
            boolean isNewest = newest != null
                    && covered != null
                    && covered.refersTo((Object) Sessions.OLDER_ACTION.invokeExact(newest));
            if (!isNewest) {
                try {
                    Sessions.ADD_CLOSE_ACTION.invoke(session, this);
                } catch (IllegalStateException closed) {
                    return false;
                }
                covered = new WeakReference<>(newest);
            }
            // An arena dies before it takes its actions off the list.
            VarHandle.fullFence();
            return isAlive(session) && leases.add(lease);
        }

        synchronized void release(Held lease) {
            leases.remove(lease);
            if (isClosing) notifyAll();
        }

        @Override
        public synchronized void run() {
            isClosing = true;
            for (Held lease : leases) lease.isRecalled = true;
            boolean isInterrupted = false;
            while (!leases.isEmpty()) {
                try {
                    wait();
                } catch (InterruptedException early) {
                    isInterrupted = true;
                }
            }
            if (isInterrupted) Thread.currentThread().interrupt();
        }
    }

    /**
     * Returns what {@link #end} takes, or the view itself if it has neither a shared arena nor a file, or null if its
     * arena is closed or is confined to another thread. An item that then uses the view throws on the JVM.
     */
    static Object take(Object view) throws Throwable {
        Object session = sessionOf(view);
        boolean mayBeMapped = MappedFiles.mayBeMapped(view);
        if (session != null) {
            Object owner = (Object) Sessions.OWNER.invokeExact(session);
            Object actions = (Object) Sessions.ACTIONS.invokeExact(session);
            if (owner == null && actions != null) {
                Held lease = new Held(gateOf(session), mayBeMapped);
                return lease.gate.admit(lease, session, actions) ? lease : null;
            }
            // Only its owner can close a confined arena, and leases end before an item runs on the JVM.
            if (owner != null && (owner != Thread.currentThread() || !isAlive(session))) return null;
        }
        return mayBeMapped ? new Held(null, true) : view;
    }

    /** Whether a view's arena is shared, and neither automatic nor global. */
    static boolean isClosable(Object view) throws Throwable {
        Object session = sessionOf(view);
        if (session == null || (Object) Sessions.OWNER.invokeExact(session) != null) return false;
        boolean answer = (Boolean) (Object) Sessions.KIND.invokeExact(session);
        return HAS_SCOPES ? !answer : answer;
    }

    static void end(Object lease) {
        Held held = (Held) lease;
        if (held.gate != null) held.gate.release(held);
    }

    private static synchronized Gate gateOf(Object session) {
        Gate gate = GATES.get(session);
        if (gate == null) GATES.put(session, gate = new Gate());
        return gate;
    }

    /** Null if the view has no arena. */
    static Object sessionOf(Object view) throws Throwable {
        Object segment = view instanceof Buffer ? (Object) SEGMENT_OF_BUFFER.invokeExact(view) : view;
        return segment == null ? null : (Object) SESSION_OF_SEGMENT.invokeExact(segment);
    }

    private static boolean isAlive(Object session) throws Throwable {
        return (Boolean) (Object) Sessions.IS_ALIVE.invokeExact(session);
    }

    private static MethodHandle getter(Field field) throws IllegalAccessException {
        return generic(Trusted.LOOKUP.unreflectGetter(field));
    }

    private static MethodHandle caller(Method method) throws IllegalAccessException {
        return generic(Trusted.LOOKUP.unreflect(method));
    }

    private static MethodHandle generic(MethodHandle handle) {
        return handle.asType(handle.type().generic());
    }

    private Leases() {}
}
