package dev.sunda.internal.launch;

import dev.sunda.internal.Native;
import dev.sunda.internal.heap.Allowance;
import dev.sunda.internal.threads.Background;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntConsumer;

/**
 * Owns the native kernels of one body class, and frees them after that class is unloaded.
 *
 * @param handle valid only while this object is reachable
 */
public record KernelCache(long handle, AtomicBoolean isCompiling) {
    private static final String BOUND = "sunda.cache.kernels", DEFAULT_BOUND = "1024";

    /** Its thread frees kernels of any kind. */
    public static final Cleaner CLEANER = Cleaner.create();

    private static final PerBody<KernelCache> CACHES = new PerBody<>() {
        @Override
        protected KernelCache create() {
            // A bad value is reported here, since the library would pass over it.
            bound();
            long handle = Native.newCache();
            KernelCache cache = new KernelCache(handle, new AtomicBoolean());
            CLEANER.register(cache, () -> Native.freeCache(handle));
            return cache;
        }
    };

    /** The native library must be loaded. */
    public static KernelCache of(IntConsumer body) {
        return CACHES.of(body);
    }

    /** See {@link Native#isBeingTuned}. */
    public boolean isBeingTuned() {
        boolean isBeingTuned = Native.isBeingTuned(handle);
        Reference.reachabilityFence(this);
        return isBeingTuned;
    }

    /** See {@link Native#lastWarning}. */
    public String lastWarning() {
        String warning = Native.lastWarning(handle);
        Reference.reachabilityFence(this);
        return warning;
    }

    /** How many kernels all caches together may hold. The native library finds this method by name. */
    static int bound() {
        String value = System.getProperty(BOUND, DEFAULT_BOUND);
        try {
            int bound = Integer.parseInt(value.strip());
            if (bound > 0) {
                return bound;
            }
        } catch (NumberFormatException notANumber) {
            // The message below covers it.
        }
        throw new IllegalArgumentException(BOUND + " must be a whole number above 0, but is \"" + value + "\"");
    }

    /**
     * Does nothing while an earlier such task is waiting or running. The launches in between run on the JVM. In a heap
     * that could not hold the launch's data beside its successor's, the task runs here.
     */
    void compileInBackground(Runnable compile) {
        Runnable task = () -> {
            try {
                if (!Background.isJvmExiting()) {
                    compile.run();
                }
            } catch (RuntimeException | VirtualMachineError | LinkageError failure) {
                // The next launch that misses the kernel asks again.
            } finally {
                isCompiling.set(false);
            }
        };
        if (isCompiling.getAndSet(true)) {
            return;
        }
        if (!Allowance.couldDouble()) {
            task.run();
        } else if (!Background.start(task)) {
            isCompiling.set(false);
        }
    }
}
