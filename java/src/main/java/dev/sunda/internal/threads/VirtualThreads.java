package dev.sunda.internal.threads;

import dev.sunda.OffloadException;
import dev.sunda.internal.Native;
import dev.sunda.internal.launch.ThreadPlacement;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;

/**
 * A virtual thread keeps its carrier while it is in the library. If items that are handed back there waited for a lock,
 * every carrier could end up waiting for an owner that has none. So such launches go to platform threads.
 */
public final class VirtualThreads {
    private static final class Pool {
        private static final int MOST = Math.max(256, Runtime.getRuntime().availableProcessors()), IDLE_SECONDS = 5;

        /** No launch waits in a queue, since its thread may hold the lock that the running ones want. */
        static final Executor THREADS =
                new ThreadPoolExecutor(0, MOST, IDLE_SECONDS, TimeUnit.SECONDS, new SynchronousQueue<>(),
                        work -> Daemons.unstarted("sunda-launcher", 0, work));

        static final Semaphore SPARE_CARRIERS = new Semaphore(carriers() - 1);

        private static int carriers() {
            int cores = Runtime.getRuntime().availableProcessors();
            return Math.min(Integer.getInteger("jdk.virtualThreadScheduler.parallelism", cores),
                    Integer.getInteger("jdk.virtualThreadScheduler.maxPoolSize", Integer.MAX_VALUE));
        }
    }

    public static boolean isCurrent() {
        return Thread.currentThread().getClass().getName().equals("java.lang.VirtualThread");
    }

    /**
     * Returns what a call of {@link Native#forEach} does, and ignores interrupts.
     *
     * @param isConfined whether the kernel uses an arena that is confined to this thread, or there is only one item.
     *     A stream runs that on its caller, with the caller's locks
     * @param onJvm runs the same items on the JVM
     */
    public static int launch(boolean isConfined, boolean strict, IntSupplier launch, Runnable onJvm) {
        // Only this thread may use a class that it is initialising, and the JVM keeps its carrier for that anyway.
        if (Confinement.isInInitializer()) {
            return launch.getAsInt();
        }
        boolean mustStay = isConfined || Confinement.current() == Confinement.ARENA;
        return mustStay ? launchOnCarrier(strict, launch, onJvm) : launchElsewhere(strict, launch);
    }

    /** One carrier always stays free, for the owner of any lock that an item waits for. */
    private static int launchOnCarrier(boolean strict, IntSupplier launch, Runnable onJvm) {
        if (Pool.SPARE_CARRIERS.tryAcquire()) {
            try {
                return launch.getAsInt();
            } finally {
                Pool.SPARE_CARRIERS.release();
            }
        }
        if (strict) {
            throw new OffloadException("a lambda that may block uses a confined arena, and its virtual thread would"
                    + " hold the last free carrier; use a shared arena or a platform thread");
        }
        Confinement.ARENA.run(onJvm);
        return Native.TAKEN;
    }

    /** If no thread of the pool is free, the body is left to the JVM, or in strict mode gets a thread of its own. */
    private static int launchElsewhere(boolean strict, IntSupplier launch) {
        IntSupplier placed = ThreadPlacement.lentTo(launch);
        CompletableFuture<Object> outcome = new CompletableFuture<>();
        Runnable task = () -> {
            try {
                outcome.complete(placed.getAsInt());
            } catch (Throwable thrown) {
                outcome.complete(thrown);
            }
        };
        try {
            Pool.THREADS.execute(task);
        } catch (RejectedExecutionException allAreBusy) {
            if (!strict) {
                return 0;
            }
            Daemons.unstarted("sunda-launcher", 0, task).start();
        }
        if (outcome.join() instanceof Throwable thrown) {
            OrderedExecutor.<RuntimeException>rethrow(thrown);
        }
        return (int) outcome.join();
    }

    private VirtualThreads() {}
}
