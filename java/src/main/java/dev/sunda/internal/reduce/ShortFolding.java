package dev.sunda.internal.reduce;

/**
 * Decides from their times whether the CPU fuses those reductions of one map that have too few blocks for all its
 * cores. With light items, the launches of a {@link TreeReduction} cost more than the idle cores do. Races between
 * threads only lose a time.
 */
final class ShortFolding {
    /** A longer reduction is left on all the cores, since a trial on fewer could take many times as long. */
    private static final int SHORT_NANOS = 100_000;

    /** A fused reduction that has lost counts as at most this much slower, and as less at each later reduction. */
    private static final float WORST = 2, FORGETTING = 0.97f;

    private static final ClassValue<ShortFolding> ALL = new ClassValue<>() {
        @Override
        protected ShortFolding computeValue(Class<?> map) {
            return new ShortFolding();
        }
    };

    /** The last times, in nanoseconds. Those of a tree are mostly its launches, so they are not kept by the item. */
    private float tree = Float.POSITIVE_INFINITY, fused;
    private int treeItems;

    static ShortFolding of(Terms terms) {
        return ALL.get(terms.map().getClass());
    }

    boolean pays(int count) {
        return fused < tree && tree * Math.max(count, treeItems) < (float) SHORT_NANOS * treeItems;
    }

    void noteTree(int count, long nanos) {
        tree = nanos;
        treeItems = count;
        fused = Math.min(fused, WORST * tree) * FORGETTING;
    }

    /** One slow time may be a compilation or an interruption, so it takes two to lose. */
    void noteFused(long nanos) {
        fused += (Math.min(nanos, WORST * tree) - fused) / 3;
    }

    void noteRefusal() {
        fused = WORST * tree;
    }
}
