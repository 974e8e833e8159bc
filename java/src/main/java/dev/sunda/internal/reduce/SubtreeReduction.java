package dev.sunda.internal.reduce;

import dev.sunda.internal.device.Residency;
import dev.sunda.internal.heap.Allowance;
import dev.sunda.internal.launch.Launcher;
import dev.sunda.internal.launch.Mode;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.launch.Wrapper;
import dev.sunda.internal.threads.LowestFailure;
import java.util.OptionalLong;

/**
 * A long reduction on a GPU with its own memory, for functions that cannot be fused. Each launch there copies all that
 * they read, so {@link LevelReduction} would copy it for every level of every window. Here an item reduces a whole
 * subtree of the {@link Pairwise} tree, and five launches at most reach the root.
 */
record SubtreeReduction(Settings device, Terms terms, int count) {
    private static final int FEWEST_ITEMS = 1 << 13;

    /** The first launch has up to 2 to this power items, which keep a GPU busy. */
    private static final int WIDTH_BITS = 17;

    /** The levels that each later launch climbs. */
    private static final int CLIMB = 6;

    /** Compiles the kernels, and returns whether the job will run this way. */
    boolean prepare() {
        return firstLevel() != null;
    }

    /** Empty, with no item run, if the job must run in another way. */
    OptionalLong reduce(OptionalLong identity) {
        Level first = firstLevel();
        return first == null ? OptionalLong.empty() : OptionalLong.of(climb(run(first), identity));
    }

    /** Null unless this way suits the job. */
    private Level firstLevel() {
        boolean suits = device.kind().hasOwnMemory() && count >= FEWEST_ITEMS;
        Level first = suits ? LevelReduction.ifThereIsRoom(this::ofItems) : null;
        return first != null && compiles(first) && compiles(ofNodes(first.totals())) ? first : null;
    }

    private long climb(long[] lowest, OptionalLong identity) {
        long[] nodes = lowest;
        while (nodes.length > 1) {
            nodes = run(ofNodes(nodes));
        }
        return identity.isPresent() ? run(ofNodes(new long[] {identity.getAsLong(), nodes[0]}))[0] : nodes[0];
    }

    private Level ofItems() {
        int height = Math.max(0, Integer.SIZE - Integer.numberOfLeadingZeros(count - 1) - WIDTH_BITS);
        return level(terms, count, height);
    }

    private Level ofNodes(long[] nodes) {
        return level(new Terms.OfNodes(terms, nodes), nodes.length, CLIMB);
    }

    private Level level(Terms terms, int leaves, int height) {
        long[] totals = Allowance.newLongs((leaves - 1 >> height) + 1, device.mayCollect());
        return new Level(terms, leaves, height, totals, new LowestFailure());
    }

    /** Nothing is freed within an item, so one that allocated would need the room of all its leaves. */
    private boolean compiles(Level level) {
        return Launcher.offer(Mode.COMPILE_HEAPLESS, device, 0, level.totals().length, level);
    }

    private long[] run(Level level) {
        try {
            Launcher.launch(device, 0, level.totals().length, level);
            return level.totals();
        } catch (Throwable thrown) {
            level.failure().itemOf(thrown).ifPresent(failed ->
                    Residency.onHost(() -> Pairwise.checkBefore(terms, level.totals(), 0, failed)));
            throw thrown;
        }
    }

    /** An item finds the total of one subtree, all of which but the last have 2 to the power {@link #height} leaves. */
    private record Level(Terms terms, int leaves, int height, long[] totals, LowestFailure failure) implements Wrapper {
        @Override
        public Object subject() {
            return terms.map();
        }

        @Override
        public void accept(int subtree) {
            try {
                int first = subtree << height;
                totals[subtree] = totalOf(first, Math.min(1 << height, leaves - first));
            } catch (Throwable thrown) {
                failure.add(subtree, thrown);
                throw thrown;
            }
        }

        /**
         * The totals that still lack a right-hand partner wait on a stack, one for each set bit of {@code done}. It is
         * spelled out as deep as the tallest subtree, since an array would not stay in registers.
         */
        private long totalOf(int first, int size) {
            long a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0, h = 0, i = 0, j = 0, k = 0, l = 0, m = 0, n = 0;
            for (int done = 0; done < size; done++) {
                long total = terms.value(first + done);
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
}
