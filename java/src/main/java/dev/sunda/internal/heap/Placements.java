package dev.sunda.internal.heap;

import java.util.Arrays;

/** Where arrays of primitives have their elements, for those that must have one place under all their names. */
final class Placements {
    private final Numbering arrays;
    private Buffer[] backings = new Buffer[4];
    private int[] starts = new int[4];

    Placements(Allowance allowance) {
        arrays = new Numbering(Numbering.Identity.EXACT, false, allowance);
    }

    int of(Object array) {
        int placement = arrays.number(array);
        if (placement == starts.length) {
            arrays.allowance.take(2L * placement * (Allowance.REFERENCE_BYTES + Integer.BYTES));
            backings = Arrays.copyOf(backings, 2 * placement);
            starts = Arrays.copyOf(starts, 2 * placement);
        }
        return placement;
    }

    /** Null until it is set. */
    Buffer backing(int placement) {
        return backings[placement];
    }

    int start(int placement) {
        return starts[placement];
    }

    void set(int placement, Buffer backing, int start) {
        backings[placement] = backing;
        starts[placement] = start;
    }

    void close() {
        arrays.close();
    }
}
