package dev.sunda.internal;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * Keeps a launch from a static initialiser on its own thread. Any other that touched the class would wait for the
 * initialiser to end, and the launch would wait for that thread.
 */
final class Initializers {
    private static final ThreadLocal<Boolean> IS_CONFINED = new ThreadLocal<>();

    /** While it is 0, no thread need look itself up. */
    private static final AtomicInteger CONFINED = new AtomicInteger();

    /** Whether this thread is inside a static initialiser. It takes microseconds. */
    static boolean isRunning() {
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            if (frame.getMethodName().equals("<clinit>")) {
                return true;
            }
        }
        return false;
    }

    static void confine(Runnable launch) {
        Boolean before = IS_CONFINED.get();
        CONFINED.incrementAndGet();
        try {
            IS_CONFINED.set(true);
            launch.run();
        } finally {
            IS_CONFINED.set(before);
            CONFINED.decrementAndGet();
        }
    }

    static boolean isConfined() {
        return CONFINED.get() > 0 && IS_CONFINED.get() != null;
    }

    private Initializers() {}
}
