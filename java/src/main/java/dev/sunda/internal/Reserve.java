package dev.sunda.internal;

import dev.sunda.internal.heap.Allowance;
import java.lang.ref.SoftReference;

/**
 * Room on the heap for the objects that a slice leaves to Java. Their items have gone on by then, so an {@code
 * OutOfMemoryError} would lose their stores. Launches share one reserve. Between them it is held only softly.
 */
final class Reserve {
    /** No collector sets such an array apart, so its room can serve any object. */
    private static final int PIECE_BYTES = 64 << 10;

    /** Twice the most that a slice's survivors take. In a large heap it is enough to free one of G1's regions. */
    private static final int BYTES =
            (int) Math.max(4 << 20, Math.min(Runtime.getRuntime().maxMemory() >> 10, 32 << 20));

    private static volatile SoftReference<Reserve> shared = new SoftReference<>(null);

    private volatile byte[][] pieces = new byte[BYTES / PIECE_BYTES][PIECE_BYTES];

    /** Returns null if the heap is nearly full. Native code calls it. */
    static Reserve find() {
        Reserve reserve = shared.get();
        if (reserve != null && reserve.pieces != null) {
            return Allowance.canSpare(BYTES) ? reserve : null;
        }
        if (!Allowance.canSpare(2 * BYTES)) {
            return null;
        }
        try {
            reserve = new Reserve();
            shared = new SoftReference<>(reserve);
            return reserve;
        } catch (OutOfMemoryError takenMeanwhile) {
            return null;
        }
    }

    /** Native code calls it. */
    static void release(Reserve reserve) {
        reserve.pieces = null;
    }
}
