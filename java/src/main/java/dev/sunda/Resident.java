package dev.sunda;

import dev.sunda.internal.device.ResidentScope;
import java.lang.ref.Reference;

/**
 * A scope inside which some data stays on the device between launches. {@link Sunda#resident} opens one.
 *
 * <pre>{@code
 * try (Resident scope = Sunda.resident(heat, next)) {
 *     for (int step = 1; step <= 1000; step++) {
 *         Sunda.forEach(n - 2, i -> next[i + 1] = (heat[i] + heat[i + 2]) / 2);
 *         Sunda.forEach(n - 2, i -> heat[i + 1] = (next[i] + next[i + 2]) / 2);
 *         if (step % 100 == 0) {
 *             scope.fetch(heat);
 *             heat[n / 2] += 50;
 *             scope.update(heat);
 *         }
 *     }
 * }
 * }</pre>
 *
 * <p>Every launch sees current data, on any device and from any thread, and so does an item that is finished on the
 * JVM. Other code must call {@link #fetch} before it reads an array that launches have written, and {@link #update}
 * after it has changed one. The same goes for buffers, segments and objects. Elements that no launch wrote are never
 * overwritten.
 *
 * <p>The arena of a buffer or a segment cannot be closed while a scope names it.
 *
 * <p>A launch that writes only such data, and none of whose items can throw, may return before the device has run it. A
 * failure of the device is then thrown by the next call that waits for it.
 *
 * <p>Arrays stay on a card only when {@code ptx} is named. Otherwise Java's arrays are always current, and a scope only
 * makes the same checks. Scopes may nest and overlap, and any thread may use or close one.
 */
public final class Resident implements AutoCloseable {
    private final ResidentScope scope;

    Resident(Object[] arrays) {
        scope = ResidentScope.open(arrays, this);
    }

    /**
     * Brings back what launches have written to some of this scope's arrays. They also stay on the device.
     *
     * @param arrays arguments of this scope, or what those lead to; with none, all its data
     * @throws NullPointerException if any of them is null
     * @throws IllegalArgumentException if any of them is not in this scope
     * @throws IllegalStateException if this scope is closed
     * @throws OffloadException if the device fails; the call may be repeated
     */
    public void fetch(Object... arrays) {
        scope.fetch(arrays);
        Reference.reachabilityFence(this);
    }

    /**
     * Makes later launches see some of this scope's arrays as they now are in Java. What launches wrote to them and
     * has not come back is dropped, so {@link #fetch} an array before changing it.
     *
     * @param arrays arguments of this scope, or what those lead to; with none, all its data
     * @throws NullPointerException if any of them is null
     * @throws IllegalArgumentException if any of them is not in this scope
     * @throws IllegalStateException if this scope is closed
     */
    public void update(Object... arrays) {
        scope.update(arrays);
        Reference.reachabilityFence(this);
    }

    /**
     * Fetches all this scope's arrays, and frees the device's copy of each that no other scope names. Closing again
     * does nothing.
     *
     * @throws OffloadException if the device fails; the scope is closed all the same
     */
    @Override
    public void close() {
        scope.close();
        Reference.reachabilityFence(this);
    }
}
