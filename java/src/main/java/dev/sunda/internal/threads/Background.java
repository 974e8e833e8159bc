package dev.sunda.internal.threads;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** The thread on which {@code auto} compiles and looks for GPUs. No launch ever waits for it. */
public final class Background {
    /** Analysis recurses, and refuses a lambda if little stack is left. */
    private static final long STACK_BYTES = 4 << 20;

    /** The thread ends as soon as it is idle. */
    private static final ExecutorService THREAD =
            new ThreadPoolExecutor(0, 1, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>(),
                    work -> Daemons.unstarted("sunda-compiler", STACK_BYTES, work));

    /** Returns false if no thread could be started. What the task throws is dropped. */
    public static boolean start(Runnable task) {
        try {
            THREAD.submit(task);
            return true;
        } catch (OutOfMemoryError | SecurityException noThread) {
            return false;
        }
    }

    /** Whether the shutdown hooks have begun, after which the JVM may stop answering the compiler at any moment. */
    public static boolean isJvmExiting() {
        try {
            Runtime.getRuntime().removeShutdownHook(Thread.currentThread());
            return false;
        } catch (IllegalStateException exiting) {
            return true;
        }
    }

    private Background() {}
}
