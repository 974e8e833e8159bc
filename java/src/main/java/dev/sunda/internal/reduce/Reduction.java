package dev.sunda.internal.reduce;

import dev.sunda.internal.device.DeviceKind;
import dev.sunda.internal.device.GpuDriver;
import dev.sunda.internal.device.JobScope;
import dev.sunda.internal.device.Residency;
import dev.sunda.internal.launch.Launcher;
import dev.sunda.internal.launch.Movable;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.threads.OrderedExecutor;
import java.util.OptionalLong;
import java.util.concurrent.ForkJoinPool;
import java.util.function.IntConsumer;

/**
 * A reduction in the {@link Pairwise} order. A device tries {@link FusedReduction}, and then {@link TreeReduction},
 * which takes any functions.
 */
public final class Reduction implements Movable {
    /** The JVM's threads get at least half this many subtrees. */
    private static final int SUBTREES = 32 * (ForkJoinPool.getCommonPoolParallelism() + 1);

    /** Each costs as much as some tens of light items. */
    private static final int FEW_SUBTREES = 4;

    private final int count;
    private final OptionalLong identity;
    private final Terms terms;
    private long result;

    /** Without an identity there must be an item. */
    public Reduction(int count, OptionalLong identity, Terms terms) {
        this.count = count;
        this.identity = identity;
        this.terms = terms;
        result = identity.orElse(0);
    }

    /** A kernel runs {@link NestedReduction} in place of this. */
    static long reduce(Terms terms, int count, long identity) {
        Reduction reduction = new Reduction(count, OptionalLong.of(identity), terms);
        Launcher.run(reduction);
        return reduction.result();
    }

    public long result() {
        return result;
    }

    @Override
    public int items() {
        return count;
    }

    @Override
    public IntConsumer body() {
        return FusedReduction.sample(terms);
    }

    /** The body that runs the map on an open device, which may be compiled but must not run. */
    public IntConsumer bodyOn(Settings device) {
        FusedReduction fused = new FusedReduction(device, terms, count);
        int size = Math.min(count, TreeReduction.SAMPLE);
        return fused.prepare() ? fused.body() : new Level.Leaves(terms, 0, size, new long[size]);
    }

    @Override
    public Class<Pairwise> loop() {
        return Pairwise.class;
    }

    @Override
    public boolean prepare(Settings device) {
        return new FusedReduction(device, terms, count).prepare() || TreeReduction.prepare(device, terms, count);
    }

    @Override
    public void runOn(Settings device) {
        if (!tryOn(device, false)) {
            runOnJvm();
        }
    }

    /** As {@link #runOn}, but returns false, with no effect, if the device does not take the job. */
    public boolean offer(Settings device) {
        return tryOn(device, true);
    }

    private boolean tryOn(Settings device, boolean isOffer) {
        try (JobScope scope = JobScope.open(device)) {
            return tryInScope(device.in(scope), isOffer);
        }
    }

    private boolean tryInScope(Settings device, boolean isOffer) {
        FusedReduction fused = new FusedReduction(device, terms, count);
        if (fused.isShort()) {
            return tryShort(fused, isOffer);
        }
        boolean endsOnDevice = device.jobScope().keepsStores();
        long[] totals = endsOnDevice ? new long[1] : nodes(FusedReduction.SECTION_BITS);
        if (endsOnDevice ? fused.findRoot(totals) : fused.fill(FusedReduction.SECTION_BITS, totals, 0, totals.length)) {
            finish(totals);
            return true;
        }
        return tryTree(device, isOffer);
    }

    private boolean tryShort(FusedReduction fused, boolean isOffer) {
        ShortFolding folding = ShortFolding.of(terms);
        long start = System.nanoTime();
        if (folding.pays(count)) {
            long[] totals = fused.totalsOfFewBlocks();
            if (totals != null) {
                finish(totals);
                folding.noteFused(System.nanoTime() - start);
                return true;
            }
            folding.noteRefusal();
        }
        boolean isTaken = tryTree(fused.device(), isOffer);
        folding.noteTree(count, System.nanoTime() - start);
        return isTaken;
    }

    private boolean tryTree(Settings device, boolean isOffer) {
        if (device.isOverdue()) {
            return device.forLeader().filter(leader -> tryOn(leader, isOffer)).isPresent();
        }
        TreeReduction tree = new TreeReduction(device, terms, TreeReduction.stepFor(device, terms, count), count);
        OptionalLong total = tree.hasRoom() ? tree.reduce(count, identity, isOffer) : OptionalLong.empty();
        result = total.orElse(result);
        return total.isPresent();
    }

    @Override
    public void runOnJvm(Mover mover) {
        int most = mover.expectsSmallLaunch() ? FEW_SUBTREES : SUBTREES;
        // Short subtrees let a long reduction move to a device soon.
        int height = Math.min(Subtrees.TALLEST, Integer.SIZE - Integer.numberOfLeadingZeros((count - 1) / most));
        Subtrees subtrees = new Subtrees(terms, count, height, nodes(height));
        try {
            mover.run(subtrees.size(), subtrees, (device, from, to) -> moveTo(device, subtrees, from, to));
        } catch (Throwable thrown) {
            subtrees.checkBefore(thrown);
            throw thrown;
        }
        Residency.onHost(() -> finish(subtrees.totals));
    }

    private void moveTo(Settings device, Subtrees subtrees, int from, int to) {
        if (new FusedReduction(device, terms, count).fill(subtrees.height, subtrees.totals, from, to)) {
            return;
        }
        // Such a GPU would copy all that the functions read for every level.
        Settings chosen = device.kind().has(GpuDriver.OWN_MEMORY) ? device.on(DeviceKind.CPU) : device;
        int items = subtrees.end(to - 1) - (from << subtrees.height);
        TreeReduction tree = new TreeReduction(chosen, terms, TreeReduction.Step.SINGLE, items);
        if (tree.hasRoom()) {
            tree.fill(subtrees, from, to);
            tree.release();
        } else {
            OrderedExecutor.run(from, to, subtrees);
        }
    }

    private long[] nodes(int height) {
        return new long[Level.nodesAbove(count, height)];
    }

    private void finish(long[] nodes) {
        long total = Pairwise.ofNodes(terms, nodes, 0, nodes.length);
        result = identity.isPresent() ? terms.combine(identity.getAsLong(), total) : total;
    }
}
