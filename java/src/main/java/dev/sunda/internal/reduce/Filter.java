package dev.sunda.internal.reduce;

import dev.sunda.internal.launch.Launcher;
import dev.sunda.internal.launch.Wrapper;
import dev.sunda.internal.threads.OrderedExecutor;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;

/**
 * The indices that pass a test. Ordinary launches set {@link Flags}, which are kept as bits until the length of the
 * result is known. The JVM's threads then write the indices.
 */
public final class Filter {
    /** The items of one launch, and of one task that writes indices. */
    private static final int SECTION = 1 << 20, BLOCK = 1 << 15;

    /** So many indices are written sooner than another thread could start. */
    private static final int FEW_INDICES = 1 << 16;

    /**
     * @param offset the position of its first index in the result
     * @param words its bits, or null if its indices take less room
     */
    private record Block(int first, int offset, long[] words, int[] indices) {
        void writeTo(int[] result, int position) {
            if (words == null) {
                System.arraycopy(indices, 0, result, position, indices.length);
                return;
            }
            for (int index = 0; index < words.length; index++) {
                int start = first + index * Long.SIZE, end = position + Long.bitCount(words[index]);
                for (long word = words[index]; position < end; word &= word - 1) {
                    result[position++] = start + Long.numberOfTrailingZeros(word);
                }
            }
        }
    }

    private final List<Block> blocks = new ArrayList<>();
    private int length;

    public static int[] run(int count, IntPredicate test) {
        Filter filter = new Filter();
        Flags flags = new Flags(Math.max(0, Math.min(count, SECTION)));
        // An empty launch still checks the settings.
        int first = 0;
        do {
            int size = Math.min(count - first, SECTION);
            Launcher.forEach(size, new Body(test, first, flags.bytes));
            for (int from = 0; from < size; from += BLOCK) {
                filter.add(flags, from, Math.min(size, from + BLOCK), first + from);
            }
            first += size;
        } while (first < count);
        return filter.indices();
    }

    private void add(Flags flags, int from, int to, int first) {
        long[] words = new long[(to - from - 1) / Long.SIZE + 1];
        int passed = 0;
        for (int index = 0; index < words.length; index++) {
            int start = from + index * Long.SIZE;
            words[index] = flags.word(start, 0) & Flags.within(start, from, to);
            passed += Long.bitCount(words[index]);
        }
        Block block = new Block(first, length, words, null);
        if (passed * Integer.BYTES < words.length * Long.BYTES) {
            int[] indices = new int[passed];
            block.writeTo(indices, 0);
            block = new Block(first, length, null, indices);
        }
        blocks.add(block);
        length += passed;
    }

    private int[] indices() {
        int[] result = new int[length];
        if (length <= FEW_INDICES) {
            for (Block block : blocks) {
                block.writeTo(result, block.offset);
            }
        } else {
            OrderedExecutor.runUncounted(blocks.size(), at -> blocks.get(at).writeTo(result, blocks.get(at).offset));
        }
        return result;
    }

    private record Body(IntPredicate subject, int first, byte[] flags) implements Wrapper {
        @Override
        public void accept(int index) {
            flags[index] = (byte) (subject.test(first + index) ? 1 : 0);
        }
    }

    private Filter() {}
}
