package dev.sunda.internal.reduce;

import dev.sunda.OffloadException;
import dev.sunda.internal.device.Residency;
import dev.sunda.internal.heap.Allowance;
import dev.sunda.internal.launch.Launcher;
import dev.sunda.internal.launch.Mode;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.launch.Wrapper;
import dev.sunda.internal.threads.LowestFailure;
import java.lang.ref.SoftReference;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntConsumer;
import java.util.function.Supplier;

/**
 * A reduction by ordinary launches, which take any map and any operator: one to compute the values of a window of
 * items, and one for each level of the {@link Pairwise} tree above them.
 *
 * @param base the height in the tree of {@code values}: 0, or that of {@link UnrolledSubtrees}
 */
record LevelReduction(Settings device, Terms terms, int base, long[] values, long[][] spares) {
    private static final int WINDOW = 1 << 18, SAMPLE = 256;

    /** The arrays of a reduction that is over. Fresh ones would cost a light reduction as much as its work. */
    private static final AtomicReference<SoftReference<long[][]>> UNUSED = new AtomicReference<>();

    static boolean prepare(Settings device, Terms terms, int count) {
        long[] values = new long[Math.min(count, SAMPLE)];
        return Launcher.offer(Mode.COMPILE, device, 0, values.length, new Leaves(terms, 0, values, new LowestFailure()))
                && prepareOperator(device, terms);
    }

    private static boolean prepareOperator(Settings device, Terms terms) {
        return Launcher.offer(Mode.COMPILE, device, 0, 1, new Parents(terms, new long[2], new long[1]));
    }

    /** For {@link #reduce} and {@link #offer}; see {@link #reserve}. */
    static Optional<LevelReduction> forWholeJob(Settings device, Terms terms, int count) {
        int base = UnrolledSubtrees.areWorthIt(device, terms, count) ? UnrolledSubtrees.HEIGHT : 0;
        return reserve(device, terms, base, count);
    }

    /** Empty if the heap has no room for the values of so many items. The JVM needs none, so it can take the job. */
    static Optional<LevelReduction> reserve(Settings device, Terms terms, int base, int count) {
        int size = (Math.min(count, span(base)) - 1 >> base) + 1;
        long[][] arrays = ifThereIsRoom(() -> arraysFor(size, device.mayCollect()));
        if (arrays == null && device.strict()) {
            throw new OffloadException("the Java heap has no room for the values of a reduction");
        }
        return Optional.ofNullable(arrays)
                .map(three -> new LevelReduction(device, terms, base, three[0], new long[][] {three[1], three[2]}));
    }

    /** The items of a window. What they read should stay in the cache, since the operator may read it again. */
    private static int span(int base) {
        return base == 0 ? WINDOW : 4 * WINDOW;
    }

    /** The levels take the two smaller ones in turn. */
    private static long[][] arraysFor(int size, boolean mayCollect) {
        SoftReference<long[][]> unused = UNUSED.getAndSet(null);
        long[][] arrays = unused == null ? null : unused.get();
        if (arrays != null && arrays[0].length == size) {
            return arrays;
        }
        long[] values = Allowance.newLongs(size, mayCollect), larger = Allowance.newLongs(size / 2 + 1, mayCollect);
        return new long[][] {values, larger, Allowance.newLongs(size / 4 + 1, mayCollect)};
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
        long start = System.nanoTime();
        map(0, Math.min(span(base), count), false);
        return finish(count, identity, start);
    }

    /** Empty, with no item run, if the device refuses. Once the map has run it is too late to ask of the operator. */
    OptionalLong offer(int count, OptionalLong identity) {
        long start = System.nanoTime();
        boolean isTaken = prepareOperator(device, terms) && map(0, Math.min(span(base), count), true);
        return isTaken ? OptionalLong.of(finish(count, identity, start)) : OptionalLong.empty();
    }

    /** The first window's values must be known. Afterwards the arrays are another reduction's. */
    private long finish(int count, OptionalLong identity, long start) {
        int span = span(base);
        long[] roots = new long[(count - 1) / span + 1];
        for (int window = 0; window < roots.length; window++) {
            int first = window * span, size = Math.min(span, count - first);
            try {
                if (window > 0) {
                    map(first, size, false);
                }
                roots[window] = climb(values, (size - 1 >> base) + 1);
            } catch (Throwable thrown) {
                check(roots, window);
                throw thrown;
            }
        }
        long root = climb(roots, roots.length);
        long total = identity.isPresent() ? climb(new long[] {identity.getAsLong(), root}, 2) : root;
        UNUSED.set(new SoftReference<>(new long[][] {values, spares[0], spares[1]}));
        UnrolledSubtrees.note(device, terms, count, base > 0, System.nanoTime() - start);
        return total;
    }

    /** Finds the totals of some subtrees, at least one. The base must be 0. */
    void fill(Subtrees subtrees, int from, int to) {
        int height = subtrees.height();
        for (int first = from; first < to; first += WINDOW >> height) {
            int parts = Math.min(WINDOW >> height, to - first);
            int size = subtrees.end(first + parts - 1) - (first << height);
            Leaves leaves = new Leaves(terms, first << height, values, new LowestFailure());
            int known = 0;
            try {
                Launcher.launch(device, 0, size, leaves);
                known = size;
                System.arraycopy(levelAbove(values, size, height), 0, subtrees.totals(), first, parts);
            } catch (Throwable thrown) {
                int start = first, end = leaves.failure.itemOf(thrown).orElse(known);
                Residency.onHost(() -> replay(subtrees, start, end, thrown));
                throw thrown;
            }
        }
    }

    /** Reduces the subtrees from {@code first} on, as far as their values are known, to find which fails first. */
    private void replay(Subtrees subtrees, int first, int known, Throwable cause) {
        int subtree = first, offset = first << subtrees.height(), from = 0;
        try {
            for (; subtree < subtrees.totals().length && subtrees.end(subtree) - offset <= known; subtree++) {
                int to = subtrees.end(subtree) - offset;
                subtrees.totals()[subtree] = Pairwise.ofNodes(terms, values, from, to - from);
                from = to;
            }
            Pairwise.checkBefore(terms, values, from, known);
        } catch (Throwable earlier) {
            subtrees.failure().add(subtree, earlier);
            throw earlier;
        }
        subtrees.failure().add(subtree, cause);
    }

    /** Returns false if it was an offer, and the device refused. */
    private boolean map(int first, int size, boolean isOffer) {
        LowestFailure failure = new LowestFailure();
        IntConsumer body = base == 0
                ? new Leaves(terms, first, values, failure)
                : new UnrolledSubtrees(terms, first, values, failure);
        int whole = size >> base, rest = size - (whole << base);
        try {
            if (isOffer) {
                if (!Launcher.offer(Mode.RUN, device, 0, whole, body)) {
                    return false;
                }
            } else if (whole > 0) {
                Launcher.launch(device, 0, whole, body);
            }
        } catch (Throwable thrown) {
            failure.itemOf(thrown).ifPresent(failed -> check(values, failed));
            throw thrown;
        }
        if (rest > 0) {
            mapLastGroup(whole, first + size - rest, rest);
        }
        return true;
    }

    private void mapLastGroup(int group, int first, int size) {
        LevelReduction leaves =
                new LevelReduction(device, terms, 0, new long[size], new long[][] {new long[size], new long[size]});
        try {
            leaves.map(first, size, false);
            values[group] = leaves.climb(leaves.values, size);
        } catch (Throwable thrown) {
            check(values, group);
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
        for (int size = count, level = 0, turn = 0; size > 1 && level < height; turn++) {
            long[] parents = spares[turn % 2];
            boolean unrolls =
                    base > 0 && size % UnrolledSubtrees.SIZE == 0 && level + UnrolledSubtrees.HEIGHT <= height;
            int rise = unrolls ? UnrolledSubtrees.HEIGHT : 1;
            Launcher.launch(device, 0, size >> rise, unrolls
                    ? UnrolledSubtrees.ofNodes(terms, children, parents)
                    : new Parents(terms, children, parents));
            if (size % 2 == 1) {
                parents[size / 2] = children[size - 1];
            }
            size = (size - 1 >> rise) + 1;
            level += rise;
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
                failure.add(index, thrown);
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
