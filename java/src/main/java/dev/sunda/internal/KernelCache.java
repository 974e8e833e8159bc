package dev.sunda.internal;

import java.lang.ref.Cleaner;

/**
 * Owns the native kernels of one body class, and frees them after that class is unloaded. The class refers to its
 * cache and never the reverse, so a cache keeps neither the class nor its loader alive.
 */
final class KernelCache {
    private static final Cleaner CLEANER = Cleaner.create();

    private static final ClassValue<KernelCache> CACHES = new ClassValue<>() {
        @Override
        protected KernelCache computeValue(Class<?> bodyClass) {
            long handle = Native.newCache();
            KernelCache cache = new KernelCache(handle);
            CLEANER.register(cache, () -> Native.freeCache(handle));
            return cache;
        }
    };

    private final long handle;

    private KernelCache(long handle) {
        this.handle = handle;
    }

    /** The native library must be loaded. */
    static KernelCache of(Class<?> bodyClass) {
        return CACHES.get(bodyClass);
    }

    /** The handle is valid only while this object is reachable. */
    long handle() {
        return handle;
    }
}
