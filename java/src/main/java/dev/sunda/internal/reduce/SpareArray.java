package dev.sunda.internal.reduce;

import dev.sunda.internal.heap.Allowance;
import dev.sunda.internal.launch.Settings;
import java.lang.ref.SoftReference;
import java.util.concurrent.atomic.AtomicReference;

/** Keeps an array of one reduction for the next. A fresh one would cost a light reduction as much as its work. */
public final class SpareArray {
    private final AtomicReference<SoftReference<long[]>> kept = new AtomicReference<>();

    /** Null if there is none. */
    public long[] poll() {
        SoftReference<long[]> reference = kept.getAndSet(null);
        return reference == null ? null : reference.get();
    }

    /** The spare one if it has this length, or else a new one. Null if the heap has no room for that. */
    long[] take(int length, Settings device) {
        long[] spare = poll();
        try {
            return spare != null && spare.length == length ? spare : Allowance.newLongs(length, device.mayCollect());
        } catch (OutOfMemoryError full) {
            return null;
        }
    }

    /** Nothing may use the array any more. */
    public void keep(long[] array) {
        kept.set(new SoftReference<>(array));
    }
}
