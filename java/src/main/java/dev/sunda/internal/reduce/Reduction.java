package dev.sunda.internal.reduce;

import dev.sunda.internal.device.DeviceKind;
import dev.sunda.internal.device.Residency;
import dev.sunda.internal.launch.Launcher;
import dev.sunda.internal.launch.Movable;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.threads.LowestFailure;
import dev.sunda.internal.threads.OrderedExecutor;
import java.util.OptionalLong;
import java.util.concurrent.ForkJoinPool;
import java.util.function.IntConsumer;

/**
 * A reduction in the {@link Pairwise} order. A device tries {@link FusedReduction}, then {@link SubtreeReduction}, and
 * then {@link LevelReduction}, which takes any functions.
 */
public final class Reduction implements Movable {
    /** The JVM's threads get at least half this many subtrees. */
    private static final int SUBTREES = 32 * (ForkJoinPool.getCommonPoolParallelism() + 1);

    /** Each costs as much as some tens of light items. */
    private static final int FEW_SUBTREES = 4;

    /** They are short, so that a long reduction can soon move to a device. */
    private static final int TALLEST_SUBTREE = 14;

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

    @Override
    public Class<Pairwise> loop() {
        return Pairwise.class;
    }

    @Override
    public boolean prepare(Settings device) {
        return new FusedReduction(device, terms, count).prepare()
                || new SubtreeReduction(device, terms, count).prepare()
                || LevelReduction.prepare(device, terms, count);
    }

    @Override
    public void runOn(Settings device) {
        if (fold(device)) {
            return;
        }
        if (device.isOverdue()) {
            device.forLeader().ifPresentOrElse(this::runOn, this::runOnJvm);
        } else if (!bySubtrees(device)) {
            LevelReduction.forWholeJob(device, terms, count)
                    .ifPresentOrElse(levels -> result = levels.reduce(count, identity), this::runOnJvm);
        }
    }

    /** As {@link #runOn}, but returns false, with no effect, if the device does not take the job. */
    public boolean offer(Settings device) {
        if (fold(device)) {
            return true;
        }
        if (device.isOverdue()) {
            return device.forLeader().filter(this::offer).isPresent();
        }
        if (bySubtrees(device)) {
            return true;
        }
        LevelReduction levels = LevelReduction.forWholeJob(device, terms, count).orElse(null);
        OptionalLong total = levels == null ? OptionalLong.empty() : levels.offer(count, identity);
        result = total.orElse(result);
        return total.isPresent();
    }

    private boolean fold(Settings device) {
        long[] totals = nodes(FusedReduction.WINDOW_BITS);
        boolean isFolded =
                new FusedReduction(device, terms, count).fill(FusedReduction.WINDOW_BITS, totals, 0, totals.length);
        if (isFolded) {
            finish(totals);
        }
        return isFolded;
    }

    private boolean bySubtrees(Settings device) {
        OptionalLong total = new SubtreeReduction(device, terms, count).reduce(identity);
        result = total.orElse(result);
        return total.isPresent();
    }

    @Override
    public void runOnJvm() {
        runOnJvm((parts, onJvm, onDevice) -> Launcher.launchOnJvm(0, parts, onJvm));
    }

    @Override
    public void runOnJvm(Mover mover) {
        int most = mover.expectsSmallLaunch() ? FEW_SUBTREES : SUBTREES;
        int height = Math.min(TALLEST_SUBTREE, Integer.SIZE - Integer.numberOfLeadingZeros((count - 1) / most));
        Subtrees subtrees = new Subtrees(terms, count, height, nodes(height), new LowestFailure());
        try {
            mover.run(subtrees.totals().length, subtrees, (device, from, to) -> moveTo(device, subtrees, from, to));
        } catch (Throwable thrown) {
            subtrees.failure().itemOf(thrown).ifPresent(failed ->
                    Residency.onHost(() -> Pairwise.checkBefore(terms, subtrees.totals(), 0, failed)));
            throw thrown;
        }
        Residency.onHost(() -> finish(subtrees.totals()));
    }

    private void moveTo(Settings device, Subtrees subtrees, int from, int to) {
        if (!new FusedReduction(device, terms, count).fill(subtrees.height(), subtrees.totals(), from, to)) {
            // Such a GPU would copy all that the functions read for every level.
            Settings byLevels = device.kind().hasOwnMemory() ? device.on(DeviceKind.CPU) : device;
            int items = subtrees.end(to - 1) - (from << subtrees.height());
            LevelReduction.reserve(byLevels, terms, 0, items).ifPresentOrElse(
                    levels -> levels.fill(subtrees, from, to), () -> OrderedExecutor.run(from, to, subtrees));
        }
    }

    private long[] nodes(int height) {
        return new long[(count - 1 >> height) + 1];
    }

    private void finish(long[] nodes) {
        long total = Pairwise.ofNodes(terms, nodes, 0, nodes.length);
        result = identity.isPresent() ? terms.combine(identity.getAsLong(), total) : total;
    }
}
