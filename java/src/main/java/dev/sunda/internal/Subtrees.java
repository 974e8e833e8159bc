package dev.sunda.internal;

import java.util.function.IntConsumer;

/**
 * The parts of a reduction that starts on the JVM: the {@link Pairwise} tree's nodes at one height.
 *
 * @param count of the items
 * @param failure the part whose exception is thrown
 */
record Subtrees(Terms terms, int count, int height, long[] totals, LowestFailure failure) implements IntConsumer {
    /** The item after a subtree's last. */
    int end(int subtree) {
        return (int) Math.min(count, subtree + 1L << height);
    }

    @Override
    public void accept(int subtree) {
        int first = subtree << height, size = end(subtree) - first;
        if (size > 1) {
            // The executor counts the part as one.
            Counters.JVM_ITEMS.add(size - 1);
        }
        try {
            totals[subtree] = Pairwise.ofItems(terms, first, size);
        } catch (Throwable thrown) {
            failure.add(subtree);
            throw thrown;
        }
    }
}
