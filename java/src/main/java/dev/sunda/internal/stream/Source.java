package dev.sunda.internal.stream;

import static java.lang.Double.doubleToRawLongBits;

import java.util.Spliterator;

/**
 * Elements that a kernel can read, which are its items {@code from} to {@code to - 1}.
 *
 * @param array where each is at the index of its item, or null for a range
 * @param base what a range's elements are more than their items
 */
public record Source(Object array, long base, int from, int to) {
    /** The compiler finds rows and columns only in the item's own index, so that is the element wherever it can be. */
    public static Source ofRange(long start, int size) {
        return start >= 0 && start <= Integer.MAX_VALUE - size
                ? new Source(null, 0, (int) start, (int) start + size)
                : new Source(null, start, 0, size);
    }

    /** Leaves a spliterator as the JDK does. An {@code ArrayList}'s then throws if the list has changed. */
    public static void useUp(Spliterator<?> elements) {
        while (elements.trySplit() != null) {
            // Each split drops half of what is left.
        }
        elements.forEachRemaining(last -> {});
    }

    int size() {
        return to - from;
    }

    /** The position in this of the first element of a part, or -1 if that is a part of something else. */
    int offsetOf(Source part) {
        long offset = part.base + part.from - (base + from);
        return part.array == array && offset >= 0 && offset <= size() - part.size() ? (int) offset : -1;
    }

    /** The first step, which needs only the item. */
    Step before(Step next) {
        if (array instanceof int[] ints) {
            return (item, n, o) -> next.take(item, ints[item], null);
        } else if (array instanceof long[] longs) {
            return (item, n, o) -> next.take(item, longs[item], null);
        } else if (array instanceof double[] doubles) {
            return (item, n, o) -> next.take(item, doubleToRawLongBits(doubles[item]), null);
        } else if (array instanceof Object[] objects) {
            return (item, n, o) -> next.take(item, 0, objects[item]);
        }
        long first = base;
        return first == 0
                ? (item, n, o) -> next.take(item, item, null)
                : (item, n, o) -> next.take(item, first + item, null);
    }
}
