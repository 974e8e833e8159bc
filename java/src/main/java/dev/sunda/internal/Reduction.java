package dev.sunda.internal;

import java.util.OptionalLong;
import java.util.concurrent.ForkJoinPool;
import java.util.function.IntConsumer;

/**
 * A reduction in the {@link Pairwise} order. On a device it first tries one kernel that both maps and folds. That takes
 * a map without effects and an operator of plain arithmetic, and gives way to {@link Levels} at the first exit.
 */
final class Reduction implements Movable {
    /** The CPU shares out whole blocks of a fold, so with fewer items than this some cores would idle. */
    private static final int WORTH_FOLDING = 2 * Runtime.getRuntime().availableProcessors() << Tree.BLOCK_BITS;

    /** The JVM's threads get at least half this many subtrees. */
    private static final int SUBTREES = 32 * (ForkJoinPool.getCommonPoolParallelism() + 1);

    /** They are short, so that a long reduction can soon move to a device. */
    private static final int TALLEST_SUBTREE = 14;

    private final int count;
    private final OptionalLong identity;
    private final Terms terms;
    private long result;

    /** Without an identity there must be an item. */
    Reduction(int count, OptionalLong identity, Terms terms) {
        this.count = count;
        this.identity = identity;
        this.terms = terms;
        result = identity.orElse(0);
    }

    long result() {
        return result;
    }

    @Override
    public int items() {
        return count;
    }

    @Override
    public IntConsumer body() {
        return new Fold(terms, null);
    }

    @Override
    public boolean prepare(Settings device) {
        return mayFold(device) && Launcher.prepareAttempt(device, count, new Fold(terms, nodes(Tree.BLOCK_BITS)))
                || new Levels(device, terms).prepare(count);
    }

    @Override
    public void runOn(Settings device) {
        long[] totals = mayFold(device) ? nodes(Tree.BLOCK_BITS) : null;
        if (totals != null && Launcher.attempt(device, count, new Fold(terms, totals))) {
            // An operator that folds reads no array, so resident ones may stay where they are.
            finish(totals);
        } else {
            result = new Levels(device, terms).reduce(count, identity);
        }
    }

    @Override
    public void runOnJvm() {
        runOnJvm((parts, onJvm, onDevice) -> Launcher.launchOnJvm(parts, onJvm));
    }

    @Override
    public void runOnJvm(Mover mover) {
        int height = Math.min(TALLEST_SUBTREE, Integer.SIZE - Integer.numberOfLeadingZeros((count - 1) / SUBTREES));
        Subtrees subtrees = new Subtrees(terms, count, height, nodes(height), new LowestFailure());
        try {
            mover.run(subtrees.totals().length, subtrees, (device, from, to) -> moveTo(device, subtrees, from, to));
        } catch (Throwable thrown) {
            subtrees.failure().item().ifPresent(failed ->
                    Levels.onHost(() -> Pairwise.checkBefore(terms, subtrees.totals(), 0, failed)));
            throw thrown;
        }
        Levels.onHost(() -> finish(subtrees.totals()));
    }

    private void moveTo(Settings device, Subtrees subtrees, int from, int to) {
        int height = subtrees.height(), end = subtrees.end(to - 1);
        long[] blocks = mayFold(device) && height >= Tree.BLOCK_BITS ? nodes(Tree.BLOCK_BITS) : null;
        if (blocks == null || !Launcher.attempt(device, from << height, end, new Fold(terms, blocks))) {
            new Levels(device, terms).fill(subtrees, from, to);
            return;
        }
        for (int subtree = from; subtree < to; subtree++) {
            int first = subtree << height >> Tree.BLOCK_BITS, last = subtrees.end(subtree) - 1 >> Tree.BLOCK_BITS;
            subtrees.totals()[subtree] = Pairwise.ofNodes(terms, blocks, first, last - first + 1);
        }
    }

    private boolean mayFold(Settings device) {
        return device.device() == DeviceKind.PTX || device.device() == DeviceKind.CPU && count >= WORTH_FOLDING;
    }

    private long[] nodes(int height) {
        return new long[(count - 1 >> height) + 1];
    }

    private void finish(long[] nodes) {
        long total = Pairwise.ofNodes(terms, nodes, 0, nodes.length);
        result = identity.isPresent() ? terms.combine(identity.getAsLong(), total) : total;
    }

    private record Fold(Terms terms, long[] totals) implements Wrapper {
        @Override
        public Object subject() {
            return terms.map();
        }

        @Override
        public void accept(int item) {
            long total = terms.fold(item);
            if (Tree.hasTotal(item)) {
                totals[item >> Tree.BLOCK_BITS] = total;
            }
        }
    }
}
