package dev.sunda.internal;

import java.lang.ref.Cleaner;
import java.util.function.IntConsumer;

/** Owns the native kernels of one body class, and frees them after that class is unloaded. */
final class KernelCache {
    private static final Cleaner CLEANER = Cleaner.create();

    private static final PerBody<KernelCache> CACHES = new PerBody<>() {
        @Override
        KernelCache create() {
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
    static KernelCache of(IntConsumer body) {
        return CACHES.of(body);
    }

    /** The handle is valid only while this object is reachable. */
    long handle() {
        return handle;
    }
}
