package dev.sunda.internal.reduce;

import dev.sunda.internal.launch.Wrapper;
import dev.sunda.internal.threads.LowestFailure;

/**
 * The nodes at one height of the {@link Pairwise} tree, as the body of a launch in which an item computes one node.
 * Each subclass does so in its own way, and so has its own kernels.
 */
abstract class Level implements Wrapper {
    final Terms terms;

    /** The leaves are {@code count} terms from {@code first} on. All nodes but the last cover 2^height of them. */
    final int first, count, height;

    final long[] totals;

    /** The node whose exception is thrown. Lower ones are then known. */
    final LowestFailure failure = new LowestFailure();

    Level(Terms terms, int first, int count, int height, long[] totals) {
        this.terms = terms;
        this.first = first;
        this.count = count;
        this.height = height;
        this.totals = totals;
    }

    /** The number of nodes so many levels above some leaves, at least one. */
    static int nodesAbove(int count, int height) {
        return (count - 1 >> height) + 1;
    }

    int size() {
        return nodesAbove(count, height);
    }

    /** The nodes that {@link #accept} can compute. A last one that lacks some leaves may not be among them. */
    int launchable() {
        return count >> height;
    }

    abstract long totalOf(int node);

    @Override
    public Object subject() {
        return terms.map();
    }

    @Override
    public long itemsIn(int from, int to) {
        return terms instanceof Terms.OfNodes ? 0 : Math.min(count, (long) to << height) - ((long) from << height);
    }

    @Override
    public void accept(int node) {
        try {
            totals[node] = totalOf(node);
        } catch (Throwable thrown) {
            failure.add(node, thrown);
            throw thrown;
        }
    }

    /** The values of the map. */
    static final class Leaves extends Level {
        Leaves(Terms terms, int first, int count, long[] totals) {
            super(terms, first, count, 0, totals);
        }

        @Override
        long totalOf(int node) {
            return terms.value(first + node);
        }
    }

    /** The parents of known nodes. A short reduction is mostly their launches, so they refer to few objects. */
    static final class Parents extends Level {
        private final long[] children;

        Parents(Terms terms, long[] children, int first, int count, long[] totals) {
            super(terms, first, count, 1, totals);
            this.children = children;
        }

        @Override
        public Object subject() {
            return terms.operator();
        }

        @Override
        public long itemsIn(int from, int to) {
            return 0;
        }

        @Override
        long totalOf(int node) {
            return terms.combine(children[first + 2 * node], children[first + 2 * node + 1]);
        }
    }

    /** Four levels at once. That saves storing three of them, but repeats the user's code; see {@link Unrolling}. */
    static final class Unrolled extends Level {
        static final int HEIGHT = 4, LEAVES = 1 << HEIGHT;

        Unrolled(Terms terms, int first, int count, long[] totals) {
            super(terms, first, count, HEIGHT, totals);
        }

        @Override
        long totalOf(int node) {
            return NestedReduction.ofSixteen(terms, first + node * LEAVES);
        }
    }
}
