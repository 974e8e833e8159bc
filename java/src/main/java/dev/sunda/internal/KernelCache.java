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

    /** By the class of a {@link Wrapper}, and then by that of its subject, which may be a body in its own right too. */
    private static final ClassValue<Caches> OF_SUBJECTS = new ClassValue<>() {
        @Override
        protected Caches computeValue(Class<?> wrapperClass) {
            return new Caches();
        }
    };

    private final long handle;

    private KernelCache(long handle) {
        this.handle = handle;
    }

    /** The native library must be loaded. */
    static KernelCache of(IntConsumer body) {
        return body instanceof Wrapper wrapper
                ? OF_SUBJECTS.get(wrapper.getClass()).get(wrapper.subject().getClass())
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
