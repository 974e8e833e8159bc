package dev.sunda.internal.threads;

import java.util.Arrays;

/** Numbers the items of some ranges, none of them empty, with consecutive indices. */
final class Ranges {
    private final int[] bounds, starts;

    /** @param bounds the first item and the end of each range, in order */
    Ranges(int firstIndex, int[] bounds) {
        this.bounds = bounds;
        starts = new int[bounds.length / 2 + 1];
        starts[0] = firstIndex;
        for (int range = 0; 2 * range < bounds.length; range++) {
            starts[range + 1] = starts[range] + bounds[2 * range + 1] - bounds[2 * range];
        }
    }

    int endIndex() {
        return starts[starts.length - 1];
    }

    int itemAt(int index) {
        int range = rangeOf(index);
        return bounds[2 * range] + index - starts[range];
    }

    /** The index at which the next range starts. */
    int endOfRangeAt(int index) {
        return starts[rangeOf(index) + 1];
    }

    private int rangeOf(int index) {
        int found = Arrays.binarySearch(starts, index);
        return found >= 0 ? found : -found - 2;
    }
}
