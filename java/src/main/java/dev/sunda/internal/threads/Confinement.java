package dev.sunda.internal.threads;

import dev.sunda.internal.launch.PerBody;
import dev.sunda.internal.launch.Wrapper;
import dev.sunda.internal.memory.ConfinedViews;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntConsumer;

/** Keeps a launch's Java code on the launching thread, where a device could run the body and the pool could not. */
public enum Confinement {
    /** A thread that touched the class would wait for its initialiser, and that would wait for the thread. */
    INITIALIZER,
    /** The body holds {@link ConfinedViews}. */
    ARENA;

    private static final String INITIALIZER_NAME = "<clinit>";
    private static final ThreadLocal<Confinement> CURRENT = new ThreadLocal<>();

    /** While it is 0, no thread need look itself up. */
    private static final AtomicInteger CONFINED = new AtomicInteger();

    /** Empty until a launch has come from outside any static initialiser, so that the body's class is initialised. */
    private static final PerBody<AtomicReference<ConfinedViews>> VIEWS = new PerBody<>() {
        @Override
        protected AtomicReference<ConfinedViews> create() {
            return new AtomicReference<>();
        }
    };

    private static volatile boolean hasWalked;

    /** Whether this thread is inside a static initialiser. It takes microseconds. */
    static boolean isInInitializer() {
        StackTraceElement[] trace = new Throwable().getStackTrace();
        // A trace may be cut short or turned off. But a walker's first use takes 10 ms, which few programs need pay.
        if (depthOfCallee() != trace.length + 1) {
            return walkerFindsInitializer();
        }
        for (StackTraceElement frame : trace) {
            if (frame.getMethodName().equals(INITIALIZER_NAME)) {
                return true;
            }
        }
        return false;
    }

    private static int depthOfCallee() {
        return new Throwable().getStackTrace().length;
    }

    private static boolean walkerFindsInitializer() {
        // This stack may be nearly full, and a class of the JDK's whose initialiser overflowed it would stay broken.
        if (!hasWalked) {
            Thread first = Daemons.unstarted("sunda-walker", 0, Confinement::walk);
            first.start();
            while (first.isAlive()) {
                Thread.yield();
            }
            hasWalked = true;
        }
        try {
            return walk();
        } catch (InternalError wrappedOverflow) {
            // It is always safe to keep a launch on its own thread.
            return true;
        }
    }

    private static boolean walk() {
        return StackWalker.getInstance()
                .walk(frames -> frames.anyMatch(frame -> frame.getMethodName().equals(INITIALIZER_NAME)));
    }

    /** Why a launch of this body from this thread must be confined, or null if it need not be. */
    public static Confinement of(IntConsumer body) {
        AtomicReference<ConfinedViews> known = VIEWS.of(body);
        Object subject = Wrapper.subjectOf(body);
        if (known.get() == null) {
            if (isInInitializer()) {
                return INITIALIZER;
            }
            known.set(ConfinedViews.of(subject.getClass()));
        }
        return known.get().areIn(subject) ? ARENA : null;
    }

    /** Why this thread's launch is confined, or null if it is not. */
    public static Confinement current() {
        return CONFINED.get() > 0 ? CURRENT.get() : null;
    }

    public void run(Runnable launch) {
        Confinement before = CURRENT.get();
        CONFINED.incrementAndGet();
        try {
            CURRENT.set(before == INITIALIZER ? before : this);
            launch.run();
        } finally {
            CURRENT.set(before);
            CONFINED.decrementAndGet();
        }
    }
}
