package dev.sunda;

import dev.sunda.internal.launch.ThreadPlacement;

/**
 * A scope inside which one thread's launches keep to one device and a share of the cores. {@link Sunda#placeOn} opens
 * one. It is for hosts that run several tasks in one JVM, and give each its own card or cores.
 *
 * <pre>{@code
 * try (Placement placement = Sunda.placeOn("ptx:1", 2)) {
 *     Sunda.forEach(n, i -> out[i] = a * x[i]);
 * }
 * }</pre>
 *
 * <p>Of a thread's open scopes the latest counts. Other threads do not inherit it, not even those that run its items.
 */
public final class Placement implements AutoCloseable {
    private final ThreadPlacement share;

    Placement(ThreadPlacement share) {
        this.share = share;
    }

    /** Ends the scope. Any thread may close it, and closing again does nothing. */
    @Override
    public void close() {
        share.close();
    }
}
