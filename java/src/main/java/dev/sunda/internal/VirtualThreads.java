package dev.sunda.internal;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;

/**
 * A virtual thread keeps its carrier while it is in the library. If items that are handed back there waited for a lock,
 * every carrier could end up waiting for an owner that has none. So such launches go to platform threads.
 */
final class VirtualThreads {
    private static final class Pool {
        private static final int MOST = Math.max(256, Runtime.getRuntime().availableProcessors()), IDLE_SECONDS = 5;

        /** No launch waits in a queue, since its thread may hold the lock that the running ones want. */
        static final Executor THREADS =
                new ThreadPoolExecutor(0, MOST, IDLE_SECONDS, TimeUnit.SECONDS, new SynchronousQueue<>(),
                        work -> Daemons.unstarted("sunda-launcher", 0, work));
    }

    static boolean isCurrent() {
        return Thread.currentThread().getClass().getName().equals("java.lang.VirtualThread");
    }

    /**
     * Returns what a call of {@link Native#forEach} does, and ignores interrupts. If no thread is free, the body is left
     * to the JVM, or in strict mode runs here after all.
     */
    static int launchElsewhere(Object subject, boolean strict, IntSupplier launch) {
        // Only this thread may use a class that it is initialising, or an arena that is confined to it.
        if (Confinement.isInInitializer() || ConfinedViews.of(subject.getClass()).areIn(subject)) {
            return launch.getAsInt();
        }
        ClassLoader context = Thread.currentThread().getContextClassLoader();
        IntSupplier placed = Share.lentTo(launch);
        CompletableFuture<Object> outcome = new CompletableFuture<>();
        try {
            Pool.THREADS.execute(() -> outcome.complete(resultOrException(placed, context)));
        } catch (RejectedExecutionException allAreBusy) {
            return strict ? launch.getAsInt() : 0;
        }
        if (outcome.join() instanceof Throwable thrown) {
            OrderedExecutor.<RuntimeException>rethrow(thrown);
        }
        return (int) outcome.join();
    }

    private static Object resultOrException(IntSupplier launch, ClassLoader context) {
        try {
            Thread.currentThread().setContextClassLoader(context);
            return launch.getAsInt();
        } catch (Throwable thrown) {
            return thrown;
        } finally {
            Thread.currentThread().setContextClassLoader(null);
        }
    }

    private VirtualThreads() {}
}
