package dev.sunda.internal;

import java.lang.reflect.Array;
import java.util.Objects;
import java.util.function.IntConsumer;
import java.util.function.ObjIntConsumer;

/**
 * A prefix scan in place. Each block is scanned on its own, then the blocks' last elements are scanned in the same way,
 * and then each of those is combined into the rest of the next block. The order depends on the length alone.
 */
public final class Scan implements Job {
    private static final int BLOCK_BITS = 8, BLOCK = 1 << BLOCK_BITS;

    private final Level all;

    private Scan(Level all) {
        this.all = all;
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
        Launcher.run(new Scan(new Level(sequence, from, to - from, 1)));
    }

    @Override
    public int items() {
        return all.count;
    }

    @Override
    public IntConsumer body() {
        return new Within(all);
    }

    @Override
    public boolean prepare(Settings device) {
        return Launcher.prepare(device, all.blocks(), new Within(all))
                && (all.count <= BLOCK || Launcher.prepare(device, all.count - BLOCK, new Across(all)));
    }

    @Override
    public void runOn(Settings device) {
        scan(all, (body, count) -> Launcher.launch(device, count, body));
    }

    @Override
    public void runOnJvm() {
        scan(all, (body, count) -> Launcher.launchOnJvm(count, body));
    }

    private static void scan(Level level, ObjIntConsumer<IntConsumer> launcher) {
        launcher.accept(new Within(level), level.blocks());
        if (level.count > BLOCK) {
            if (level.count >= 2 * BLOCK) {
                scan(level.endsOfBlocks(), launcher);
            }
            launcher.accept(new Across(level), level.count - BLOCK);
        }
    }

    /** Evenly spaced elements. */
    private record Level(Sequence sequence, int first, int count, int stride) {
        int blocks() {
            return (count - 1) / BLOCK + 1;
        }

        Level endsOfBlocks() {
            return new Level(sequence, at(BLOCK - 1), count / BLOCK, stride * BLOCK);
        }

        int at(int position) {
            return first + position * stride;
        }
    }

    /** An item is a block. Both bodies tell the compiler when the elements are adjacent, as nearly all are. */
    private record Within(Level level) implements Wrapper {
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
                level.sequence.accumulate(level.at(start), count, level.stride);
            }
        }
    }

    /** An item is an element after the first block. */
    private record Across(Level level) implements Wrapper {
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
            for (int carry = from | BLOCK - 1; carry - BLOCK + 1 < to; carry += BLOCK) {
                int end = Math.min(carry, to) + BLOCK, left = level.at(carry);
                for (int position = Math.max(carry + 1, from + BLOCK); position < end; position++) {
                    level.sequence.combine(left, level.at(position));
                }
            }
        }
    }
}
