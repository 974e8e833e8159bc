package dev.sunda.internal.reduce;

import dev.sunda.internal.device.Residency;

/**
 * A level of any height, over all the terms. Its nodes are the parts of a reduction that starts on the JVM, and the
 * items of a GPU that has its own memory.
 */
final class Subtrees extends Level {
    /** Of those that {@link #accept} can compute. */
    static final int TALLEST = 14;

    Subtrees(Terms terms, int count, int height, long[] totals) {
        super(terms, 0, count, height, totals);
    }

    /** The leaf after a subtree's last. */
    int end(int subtree) {
        return (int) Math.min(count, subtree + 1L << height);
    }

    /** Given what finding the totals threw, throws what the operator throws before that, if anything. */
    void checkBefore(Throwable thrown) {
        failure.itemOf(thrown).ifPresent(
                failed -> Residency.onHost(() -> Pairwise.checkBefore(terms, totals, 0, failed)));
    }

    @Override
    int launchable() {
        return size();
    }

    @Override
    public void acceptAll(int from, int to) {
        new Pairwise().run(from, to, this);
    }

    /**
     * The totals that still lack a right-hand partner wait on a stack, one for each set bit of {@code done}. It is
     * spelled out as deep as the tallest subtree, since an array would not stay in registers.
     */
    @Override
    long totalOf(int subtree) {
        int start = subtree << height, size = Math.min(1 << height, count - start);
        long a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0, h = 0, i = 0, j = 0, k = 0, l = 0, m = 0, n = 0;
        for (int done = 0; done < size; done++) {
            long total = terms.value(start + done);
            int partners = done == size - 1 ? Integer.bitCount(done) : Integer.numberOfTrailingZeros(~done);
            for (; partners > 0; partners--) {
                total = terms.combine(a, total);
                a = b; b = c; c = d; d = e; e = f; f = g; g = h; h = i; i = j; j = k; k = l; l = m; m = n;
            }
            n = m; m = l; l = k; k = j; j = i; i = h; h = g; g = f; f = e; e = d; d = c; c = b; b = a;
            a = total;
        }
        return a;
    }
}
