package dev.sunda.internal;

import java.util.concurrent.atomic.AtomicInteger;

/** Keeps a launch's Java code on the launching thread, where a device could run the body and the pool could not. */
enum Confinement {
    /** A thread that touched the class would wait for its initialiser, and that would wait for the thread. */
    INITIALIZER,
    /** The body holds {@link ConfinedViews}. */
    ARENA;

    private static final ThreadLocal<Confinement> CURRENT = new ThreadLocal<>();

    /** While it is 0, no thread need look itself up. */
    private static final AtomicInteger CONFINED = new AtomicInteger();

    /** Whether this thread is inside a static initialiser. It takes microseconds. */
    static boolean isInInitializer() {
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            if (frame.getMethodName().equals("<clinit>")) {
                return true;
            }
        }
        return false;
    }

    /** Why this thread's launch is confined, or null if it is not. */
    static Confinement current() {
        return CONFINED.get() > 0 ? CURRENT.get() : null;
    }

    void run(Runnable launch) {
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
