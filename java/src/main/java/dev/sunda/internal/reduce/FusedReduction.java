package dev.sunda.internal.reduce;

import dev.sunda.internal.device.DeviceKind;
import dev.sunda.internal.device.GpuDriver;
import dev.sunda.internal.launch.Launcher;
import dev.sunda.internal.launch.Mode;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.launch.Wrapper;
import java.util.function.IntConsumer;

/**
 * A reduction by one kernel that both maps and folds. That takes a map without effects and an operator of plain
 * arithmetic, and gives up at the first deoptimisation. Such an operator reads no array, so the JVM can apply it while
 * arrays are resident on a GPU.
 */
record FusedReduction(Settings device, Terms terms, int count) {
    /** One launch covers a section of the items, which is at most a subtree of this height. */
    static final int SECTION_BITS = 24;

    /** The CPU shares out whole blocks, so with fewer items than this some cores would idle. */
    private static final int WORTH_FOLDING = 2 * Runtime.getRuntime().availableProcessors() << Tree.BLOCK_BITS;

    /** So many blocks pay for a second kernel. */
    private static final int WORTH_REFOLDING = 1 << 13;

    private static final SpareArray SPARE = new SpareArray();

    /** A body of the right class, which must not run. */
    static IntConsumer sample(Terms terms) {
        return new Fold(terms, 0, null);
    }

    /** A body that may be compiled, for so many items at most. */
    IntConsumer body() {
        return new Fold(terms, 0, blocksFor(Math.min(count, 1 << SECTION_BITS)));
    }

    boolean prepare() {
        int items = Math.min(count, WORTH_FOLDING);
        if (!isWorthTrying()
                || !Launcher.offer(Mode.COMPILE_FOLD, device, 0, items, new Fold(terms, 0, blocksFor(items)))) {
            return false;
        }
        if (foldsTwice(count >> Tree.BLOCK_BITS)) {
            Launcher.offer(Mode.COMPILE_FOLD, device, 0, 1, refold(new long[1], new long[1]));
        }
        return true;
    }

    /** Finds some of the nodes at one height. Returns false if it cannot, and the work must be done in another way. */
    boolean fill(int height, long[] nodes, int from, int to) {
        int first = from << height, end = (int) Math.min(count, (long) to << height);
        long[] blocks = isWorthTrying() && height >= Tree.BLOCK_BITS
                ? SPARE.take(blockCount(Math.min(end - first, 1 << SECTION_BITS)), device)
                : null;
        if (blocks == null) {
            return false;
        }
        for (int node = from; node < to; ) {
            int start = node << height, size = Math.min(end - start, 1 << SECTION_BITS);
            Fold body = new Fold(terms, start >> Tree.BLOCK_BITS, blocks);
            if (!folds(start, start + size, body)) {
                return false;
            }
            long[] level = blocks;
            int filled = blockCount(size), each = 1 << height - Tree.BLOCK_BITS;
            if (foldsTwice(Math.min(filled, each))) {
                long[] above = blocksFor(filled);
                if (folds(0, filled, refold(blocks, above))) {
                    level = above;
                    filled = above.length;
                    each >>= Tree.BLOCK_BITS;
                }
            }
            for (int block = 0; block < filled; block += each) {
                nodes[node++] = Pairwise.ofNodes(terms, level, block, Math.min(each, filled - block));
            }
        }
        SPARE.keep(blocks);
        return true;
    }

    /**
     * Folds the blocks' totals too, and so on up, on a device that keeps each level for the next. Only the root comes
     * back. Returns false as {@link #fill} does.
     *
     * @param root an array of one element
     */
    boolean findRoot(long[] root) {
        if (!isWorthTrying()) {
            return false;
        }
        if (blockCount(count) == 1) {
            return folds(0, count, new Fold(terms, 0, root));
        }
        long[] blocks = SPARE.take(blockCount(Math.min(count, 1 << SECTION_BITS)), device);
        if (blocks == null) {
            return false;
        }
        device.jobScope().keepNodes(blocks);
        long[] level = levelAbove(blockCount(count), root);
        for (long next = 0; next < count; next += 1 << SECTION_BITS) {
            int start = (int) next, size = Math.min(count - start, 1 << SECTION_BITS);
            Fold refold = new Fold(new Terms.OfNodes(terms, blocks), -(start >> 2 * Tree.BLOCK_BITS), level);
            if (!folds(start, start + size, new Fold(terms, start >> Tree.BLOCK_BITS, blocks))
                    || !folds(0, blockCount(size), refold)) {
                return false;
            }
        }
        while (level != root) {
            long[] nodes = level;
            level = levelAbove(nodes.length, root);
            if (!folds(0, nodes.length, refold(nodes, level))) {
                return false;
            }
        }
        // Nothing writes it from here on, not even the closing of the job's scope.
        SPARE.keep(blocks);
        return true;
    }

    private long[] levelAbove(int nodes, long[] root) {
        return blockCount(nodes) == 1 ? root : device.jobScope().keepNodes(blocksFor(nodes));
    }

    private boolean folds(int from, int to, Fold body) {
        return Launcher.offer(Mode.RUN_TENTATIVE, device, from, to, body);
    }

    /** Whether it has too few blocks for the CPU's cores, so that only {@link #totalsOfFewBlocks} would fuse it. */
    boolean isShort() {
        return device.kind() == DeviceKind.CPU && count < WORTH_FOLDING;
    }

    /** Null if the work must be done in another way. */
    long[] totalsOfFewBlocks() {
        long[] blocks = blocksFor(count);
        return folds(0, count, new Fold(terms, 0, blocks)) ? blocks : null;
    }

    private boolean isWorthTrying() {
        return device.kind().isGpu() ? device.kind().has(GpuDriver.FUSED_REDUCTIONS) : !isShort();
    }

    /** The JVM would combine the blocks' totals on one core. A GPU has sent them home, and is not worth the trip. */
    private boolean foldsTwice(int blocks) {
        return device.kind() == DeviceKind.CPU && blocks >= WORTH_REFOLDING;
    }

    private static long[] blocksFor(int items) {
        return new long[blockCount(items)];
    }

    private Fold refold(long[] blocks, long[] totals) {
        return new Fold(new Terms.OfNodes(terms, blocks), 0, totals);
    }

    private static int blockCount(int items) {
        return Level.nodesAbove(items, Tree.BLOCK_BITS);
    }

    private record Fold(Terms terms, int firstBlock, long[] totals) implements Wrapper {
        @Override
        public Object subject() {
            return terms.map();
        }

        @Override
        public long itemsIn(int from, int to) {
            return terms instanceof Terms.OfNodes ? 0 : to - from;
        }

        @Override
        public void accept(int item) {
            long total = terms.fold(item, terms.value(item));
            if (Tree.hasTotal(item)) {
                totals[(item >> Tree.BLOCK_BITS) - firstBlock] = total;
            }
        }
    }
}
