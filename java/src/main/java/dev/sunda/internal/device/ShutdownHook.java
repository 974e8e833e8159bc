package dev.sunda.internal.device;

import dev.sunda.internal.threads.Daemons;
import java.util.concurrent.atomic.AtomicBoolean;

/** A driver's teardown, which is registered once, when there is first something to tear down. */
final class ShutdownHook {
    private final String name;
    private final Runnable teardown;
    private final AtomicBoolean registered = new AtomicBoolean();

    ShutdownHook(String name, Runnable teardown) {
        this.name = name;
        this.teardown = teardown;
    }

    void register() {
        try {
            if (!registered.getAndSet(true)) {
                Runtime.getRuntime().addShutdownHook(Daemons.unstarted(name, 0, teardown));
            }
        } catch (IllegalStateException shuttingDown) {
            // The launch comes from another hook. The driver frees the context when the process ends.
        }
    }
}
