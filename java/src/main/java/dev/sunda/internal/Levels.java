package dev.sunda.internal;

import dev.sunda.OffloadException;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;

/**
 * A reduction by ordinary launches, which take any map and any operator: one to compute the values of a window of
 * items, and one for each level of the {@link Pairwise} tree above them.
 */
record Levels(Settings device, Terms terms, long[] values, long[][] spares) {
    private static final int WINDOW = 1 << 18, SAMPLE = 256;

    static boolean prepare(Settings device, Terms terms, int count) {
        long[] values = new long[Math.min(count, SAMPLE)];
        return Launcher.prepare(device, values.length, new Leaves(terms, 0, values, new LowestFailure()))
                && prepareOperator(device, terms);
    }

    private static boolean prepareOperator(Settings device, Terms terms) {
        return Launcher.prepare(device, 1, new Parents(terms, new long[2], new long[1]));
    }

    /** Empty if the heap has no room for the values of so many items. The JVM needs none, so it can take the job. */
    static Optional<Levels> reserve(Settings device, Terms terms, int count) {
        int size = Math.min(count, WINDOW);
        // The levels take the two spare arrays in turn.
        Levels levels = ifThereIsRoom(() -> new Levels(
                device, terms, new long[size], new long[][] {new long[size / 2 + 1], new long[size / 4 + 1]}));
        if (levels == null && device.strict()) {
            throw new OffloadException("the Java heap has no room for the values of a reduction");
        }
        return Optional.ofNullable(levels);
    }

    /** Null if there is none. */
    static <T> T ifThereIsRoom(Supplier<T> allocation) {
        try {
            return allocation.get();
        } catch (OutOfMemoryError full) {
            return null;
        }
    }

    long reduce(int count, OptionalLong identity) {
        map(0, Math.min(WINDOW, count), false);
        return finish(count, identity);
    }

    /** Empty, with no item run, if the device refuses. Once the map has run it is too late to ask of the operator. */
    OptionalLong offer(int count, OptionalLong identity) {
        boolean isTaken = prepareOperator(device, terms) && map(0, Math.min(WINDOW, count), true);
        return isTaken ? OptionalLong.of(finish(count, identity)) : OptionalLong.empty();
    }

    /** The first window's values must be known. */
    private long finish(int count, OptionalLong identity) {
        long[] roots = new long[(count - 1) / WINDOW + 1];
        for (int window = 0; window < roots.length; window++) {
            int first = window * WINDOW, size = Math.min(WINDOW, count - first);
            try {
                if (window > 0) {
                    map(first, size, false);
                }
                roots[window] = climb(values, size);
            } catch (Throwable thrown) {
                check(roots, window);
                throw thrown;
            }
        }
        long total = climb(roots, roots.length);
        return identity.isPresent() ? climb(new long[] {identity.getAsLong(), total}, 2) : total;
    }

    /** Finds the totals of some subtrees, at least one. */
    void fill(Subtrees subtrees, int from, int to) {
        int height = subtrees.height();
        for (int first = from; first < to; first += WINDOW >> height) {
            int parts = Math.min(WINDOW >> height, to - first);
            int size = subtrees.end(first + parts - 1) - (first << height);
            Leaves leaves = new Leaves(terms, first << height, values, new LowestFailure());
            int known = 0;
            try {
                Launcher.launch(device, size, leaves);
                known = size;
                System.arraycopy(levelAbove(values, size, height), 0, subtrees.totals(), first, parts);
            } catch (Throwable thrown) {
                int start = first, end = leaves.failure.item().orElse(known);
                Residency.onHost(() -> replay(subtrees, start, end));
                throw thrown;
            }
        }
    }

    /** Walks the subtrees from {@code first} on, as far as their values are known, to find which fails first. */
    private void replay(Subtrees subtrees, int first, int known) {
        int subtree = first, offset = first << subtrees.height(), from = 0;
        try {
            for (; subtree < subtrees.totals().length && subtrees.end(subtree) - offset <= known; subtree++) {
                int to = subtrees.end(subtree) - offset;
                subtrees.totals()[subtree] = Pairwise.ofNodes(terms, values, from, to - from);
                from = to;
            }
            Pairwise.checkBefore(terms, values, from, known);
        } finally {
            subtrees.failure().add(subtree);
        }
    }

    /** Returns false if it was an offer, and the device refused. */
    private boolean map(int first, int size, boolean isOffer) {
        Leaves leaves = new Leaves(terms, first, values, new LowestFailure());
        try {
            if (isOffer) {
                return Launcher.offer(device, 0, size, leaves);
            }
            Launcher.launch(device, size, leaves);
            return true;
        } catch (Throwable thrown) {
            leaves.failure.item().ifPresent(failed -> check(values, failed));
            throw thrown;
        }
    }

    private long climb(long[] leaves, int count) {
        try {
            return levelAbove(leaves, count, Integer.SIZE)[0];
        } catch (Throwable thrown) {
            // A higher node further left may fail too, and comes first.
            Residency.onHost(() -> Pairwise.ofNodes(terms, leaves, 0, count));
            throw thrown;
        }
    }

    /** Returns the nodes so many levels up, or the root. The leaves stay as they are. */
    private long[] levelAbove(long[] leaves, int count, int height) {
        long[] children = leaves;
        for (int size = count, level = 0; size > 1 && level < height; size = (size + 1) / 2, level++) {
            long[] parents = spares[level % 2];
            Launcher.launch(device, size / 2, new Parents(terms, children, parents));
            if (size % 2 == 1) {
                parents[size / 2] = children[size - 1];
            }
            children = parents;
        }
        return children;
    }

    private void check(long[] nodes, int end) {
        Residency.onHost(() -> Pairwise.checkBefore(terms, nodes, 0, end));
    }

    private record Leaves(Terms terms, int first, long[] values, LowestFailure failure) implements Wrapper {
        @Override
        public Object subject() {
            return terms.map();
        }

        @Override
        public void accept(int index) {
            try {
                values[index] = terms.value(first + index);
            } catch (Throwable thrown) {
                failure.add(index);
                throw thrown;
            }
        }
    }

    private record Parents(Terms terms, long[] children, long[] parents) implements Wrapper {
        @Override
        public Object subject() {
            return terms.operator();
        }

        @Override
        public void accept(int index) {
            parents[index] = terms.combine(children[2 * index], children[2 * index + 1]);
        }
    }
}
