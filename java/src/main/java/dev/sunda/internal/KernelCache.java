package dev.sunda.internal;

import java.lang.ref.Cleaner;
import java.util.function.IntConsumer;

/**
 * Owns the native kernels of one body class, and frees them after that class is unloaded. The class refers to its
 * cache and never the reverse, so a cache keeps neither the class nor its loader alive.
 */
final class KernelCache {
    private static final Cleaner CLEANER = Cleaner.create();

    private static final Caches OF_BODIES = new Caches();

    /** By the class of the consumer inside an {@link EachElement}, which may be a body in its own right too. */
    private static final Caches OF_CONSUMERS = new Caches();

    private final long handle;

    private KernelCache(long handle) {
        this.handle = handle;
    }

    /** The native library must be loaded. */
    static KernelCache of(IntConsumer body) {
        return body instanceof EachElement each
                ? OF_CONSUMERS.get(each.body().getClass())
                : OF_BODIES.get(body.getClass());
    }

    /** The handle is valid only while this object is reachable. */
    long handle() {
        return handle;
    }

    private static final class Caches extends ClassValue<KernelCache> {
        @Override
        protected KernelCache computeValue(Class<?> bodyClass) {
            long handle = Native.newCache();
            KernelCache cache = new KernelCache(handle);
            CLEANER.register(cache, () -> Native.freeCache(handle));
            return cache;
        }
    }
}
