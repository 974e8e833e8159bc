package dev.sunda.internal.reduce;

import dev.sunda.internal.launch.Wrapper;
import dev.sunda.internal.threads.LowestFailure;

/**
 * The parts of a reduction that starts on the JVM: the {@link Pairwise} tree's nodes at one height.
 *
 * @param count of the items
 * @param failure the part whose exception is thrown
 */
record Subtrees(Terms terms, int count, int height, long[] totals, LowestFailure failure) implements Wrapper {
    /** The item after a subtree's last. */
    int end(int subtree) {
        return (int) Math.min(count, subtree + 1L << height);
    }

    @Override
    public Object subject() {
        return terms.map();
    }

    @Override
    public void accept(int subtree) {
        acceptAll(subtree, subtree + 1);
    }

    @Override
    public void acceptAll(int from, int to) {
        new Pairwise().run(from, to, this);
    }
}
