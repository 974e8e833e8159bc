package dev.sunda.internal.reduce;

import dev.sunda.internal.device.DeviceKind;
import dev.sunda.internal.device.JobScope;
import dev.sunda.internal.launch.Job;
import dev.sunda.internal.launch.Launcher;
import dev.sunda.internal.launch.Mode;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.launch.ThreadPlacement;
import dev.sunda.internal.launch.Wrapper;
import dev.sunda.internal.report.Counters;
import dev.sunda.internal.threads.ItemLoop;
import dev.sunda.internal.threads.OrderedExecutor;
import java.lang.reflect.Array;
import java.util.Objects;
import java.util.function.IntConsumer;

/**
 * A prefix scan in place. Each block is scanned on its own, then the blocks' last elements are scanned in the same way,
 * and then each of those is combined into the rest of the next block. The order depends on the length alone.
 */
public final class Scan implements Job {
    private static final int BLOCK_BITS = 8, BLOCK = 1 << BLOCK_BITS;

    /** The third level is one block, however long, so that a section may start anywhere in it. */
    private static final int TOP_STRIDE = BLOCK * BLOCK;

    private static final int SECTION_PER_CORE = 8 * TOP_STRIDE, CORES = Runtime.getRuntime().availableProcessors();

    /** On the JVM, a scan of up to this length times a share of each launch, and keeps a quick one on its thread. */
    private static final int SHORT = 1 << 16, TRIED_SHARE = 16, QUICK_NANOS = 20_000;

    private static final int FEWEST_IN_FOURS = 8 * BLOCK * CORES;

    private final Elements all;

    /** The range must be within the array. */
    public Scan(Sequence sequence, int from, int to) {
        all = new Elements(sequence, from, to - from, 1);
    }

    /** Checks the range as {@code Arrays.parallelPrefix} does. */
    public static void run(Sequence sequence, int from, int to) {
        Objects.requireNonNull(sequence.operator(), "operator");
        int length = Array.getLength(Objects.requireNonNull(sequence.array(), "array"));
        if (from > to) {
            throw new IllegalArgumentException("the range starts at " + from + ", after its end at " + to);
        }
        if (from < 0 || to > length) {
            throw new ArrayIndexOutOfBoundsException(
                    "the range from " + from + " to " + to + " is outside an array of length " + length);
        }
        // One block is one item, which no device could share out, and choosing a route takes longer than a short one.
        if (from < to && to - from <= BLOCK && Launcher.mayRunUnrouted()) {
            Counters.JVM_LAUNCHES.increment();
            Counters.JVM_ITEMS.increment();
            sequence.accumulate(from, to - from, 1);
            return;
        }
        Launcher.run(new Scan(sequence, from, to));
    }

    @Override
    public int items() {
        return all.count;
    }

    @Override
    public IntConsumer body() {
        return new Within(all);
    }

    /** A GPU needs as many items as it can get, and so does a scan of few blocks, whose operator may be slow. */
    private boolean goesInFours(DeviceKind device) {
        return !device.isGpu() && all.count >= FEWEST_IN_FOURS && all.sequence instanceof Sequence.FloatingPoint;
    }

    @Override
    public boolean prepare(Settings device) {
        return Launcher.offer(Mode.COMPILE, device, 0, all.blocks(), new Within(all))
                && (!goesInFours(device.kind()) || Launcher.offer(Mode.COMPILE, device, 0, all.fours(), new Fours(all)))
                && (all.count <= BLOCK || Launcher.offer(Mode.COMPILE, device, 0, all.count - BLOCK, new Across(all)));
    }

    @Override
    public void runOn(Settings device) {
        // A GPU's launches cost too much to be repeated, as do those that copy an array of objects.
        boolean usesCache = device.kind() == DeviceKind.CPU && !(all.sequence instanceof Sequence.OfObjects);
        try (JobScope scope = all.count > BLOCK ? JobScope.open(device) : JobScope.NONE) {
            if (!(all.sequence instanceof Sequence.OfObjects)) {
                scope.keep(all.sequence.array());
            }
            Settings scoped = device.in(scope);
            ItemLoop launch = (from, to, body) -> Launcher.launch(scoped, from, to, body);
            scan(usesCache ? section() : all.count, goesInFours(device.kind()), launch);
        }
    }

    @Override
    public void runOnJvm() {
        scan(section(), goesInFours(DeviceKind.JVM), all.count <= SHORT ? Scan::launchShort : Launcher::launchOnJvm);
    }

    private static void launchShort(int from, int to, IntConsumer body) {
        Launcher.startOnJvm(() -> {
            int tried = from + (to - from - 1) / TRIED_SHARE + 1;
            long start = System.nanoTime();
            ItemLoop.SHARED.run(from, tried, body);
            int end = (System.nanoTime() - start) * (to - tried) < (long) QUICK_NANOS * (tried - from) ? to : tried;
            ItemLoop.SHARED.run(tried, end, body);
            Counters.JVM_ITEMS.add(end - from);
            OrderedExecutor.run(end, to, body);
        });
    }

    private static long section() {
        return (long) Math.min(CORES, ThreadPlacement.cores()) * SECTION_PER_CORE;
    }

    /** Both passes go over one section before the next, so that the second finds its elements in the cache. */
    private void scan(long section, boolean inFours, ItemLoop launch) {
        for (long from = 0; from < all.count; from += section) {
            scan(all, (int) from, (int) Math.min(all.count, from + section), inFours, launch);
        }
    }

    /** The elements before {@code from} must have been scanned. Below the top level, it must start a block. */
    private static void scan(Elements level, int from, int to, boolean inFours, ItemLoop launch) {
        if (level.stride == TOP_STRIDE) {
            int start = Math.max(from - 1, 0);
            launch.run(0, 1, new Within(new Elements(level.sequence, level.at(start), to - start, TOP_STRIDE)));
            return;
        }
        int single = inFours ? to - to % (4 * BLOCK) : from;
        if (from < single) {
            launch.run(from / (4 * BLOCK), single / (4 * BLOCK), new Fours(level));
        }
        if (single < to) {
            launch.run(single / BLOCK, (to - 1) / BLOCK + 1, new Within(level));
        }
        if (to / BLOCK > Math.max(from / BLOCK, 1)) {
            scan(level.endsOfBlocks(), from / BLOCK, to / BLOCK, false, launch);
        }
        if (to > BLOCK) {
            launch.run(Math.max(from - BLOCK, 0), to - BLOCK, new Across(level));
        }
    }

    /** Evenly spaced elements. */
    private record Elements(Sequence sequence, int first, int count, int stride) {
        int blocks() {
            return (count - 1) / BLOCK + 1;
        }

        int fours() {
            return count / (4 * BLOCK);
        }

        Elements endsOfBlocks() {
            return new Elements(sequence, at(BLOCK - 1), count / BLOCK, stride * BLOCK);
        }

        int at(int position) {
            return first + position * stride;
        }
    }

    /** An item is a block. Both bodies tell the compiler when the elements are adjacent, as nearly all are. */
    private record Within(Elements level) implements Wrapper {
        @Override
        public Object subject() {
            return level.sequence.operator();
        }

        @Override
        public void accept(int block) {
            int start = block * BLOCK, count = Math.min(BLOCK, level.count - start);
            if (level.stride == 1) {
                level.sequence.accumulate(level.first + start, count, 1);
            } else {
                int length = level.stride == TOP_STRIDE ? level.count : count;
                level.sequence.accumulate(level.at(start), length, level.stride);
            }
        }
    }

    /** An item is four whole blocks of adjacent elements. */
    private record Fours(Elements level) implements Wrapper {
        @Override
        public Object subject() {
            return level.sequence.operator();
        }

        @Override
        public void accept(int four) {
            ((Sequence.FloatingPoint) level.sequence).accumulateFour(level.first + four * 4 * BLOCK, BLOCK);
        }
    }

    /** An item is an element after the first block. */
    private record Across(Elements level) implements Wrapper {
        @Override
        public Object subject() {
            return level.sequence.operator();
        }

        @Override
        public void accept(int item) {
            int carry = (item >> BLOCK_BITS) * BLOCK + BLOCK - 1, position = item + BLOCK;
            if (position == carry + BLOCK) {
                return;
            }
            if (level.stride == 1) {
                level.sequence.combine(level.first + carry, level.first + position);
            } else {
                level.sequence.combine(level.at(carry), level.at(position));
            }
        }

        @Override
        public void acceptAll(int from, int to) {
            if (level.stride > 1) {
                Wrapper.super.acceptAll(from, to);
                return;
            }
            for (int carry = from | BLOCK - 1; carry - BLOCK + 1 < to; carry += BLOCK) {
                int start = Math.max(carry + 1, from + BLOCK), end = Math.min(carry, to) + BLOCK;
                level.sequence.combine(level.first + carry, level.first + start, level.first + end);
            }
        }
    }
}
