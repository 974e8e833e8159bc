package dev.sunda.internal.device;

import dev.sunda.internal.memory.Views;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;

/** The memory of a direct buffer or a native segment that one scope names. Nothing can free it until that ends. */
final class NamedRange {
    private static final AtomicLong COUNT = new AtomicLong();

    final long id = COUNT.incrementAndGet();
    final Views.Extent extent;

    /** Guarded by the lock of {@link Residency}. Once it has ended, the native library must not hear of it. */
    boolean hasEnded;

    private final Runnable letGo;

    private NamedRange(Views.Extent extent, Runnable letGo) {
        this.extent = extent;
        this.letGo = letGo;
    }

    /** Empty if the view cannot be held, so that launches must copy it. */
    static Optional<NamedRange> of(Object view) {
        Views.Extent extent = Views.extentOf(view);
        return Views.hold(view).map(letGo -> new NamedRange(extent, letGo));
    }

    /** Brings it back. It must be called once. */
    void end() {
        try {
            Residency.end(this);
        } finally {
            letGo.run();
        }
    }
}
