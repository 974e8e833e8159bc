package dev.sunda.internal.stream;

import dev.sunda.internal.heap.Allowance;
import dev.sunda.internal.launch.Launcher;
import dev.sunda.internal.launch.Mode;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.launch.ThreadPlacement;
import dev.sunda.internal.launch.Wrapper;
import dev.sunda.internal.reduce.SpareArray;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ForkJoinPool;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.function.IntToLongFunction;

/**
 * The terms of a reduction whose order is the JDK's. A device computes them, a section of the items at a time, and the
 * JDK's tasks read them. Each term must be read only once, and is then computed only once.
 *
 * <p>The caller launches the first section, which is the whole range if there is room for that. Any other is launched
 * by the task that needs it, so no task waits for another.
 */
public final class TermSections {
    /** Of a first section that is the whole range, and otherwise of all sections together. */
    private static final int MOST_TERMS = 1 << 22;

    /** The sections take at most one part in this many of the free heap. */
    private static final int HEAP_SHARE = 16;

    /** Of a task's section, which should stay in its core's cache until it has been read. */
    private static final int SHORTEST = 1 << 8, LONGEST = 1 << 17;

    private static final SpareArray SPARE = new SpareArray();

    private final int count;
    private final NumberType type;
    private final IntToLongFunction term;
    private final Object subject;
    private final Queue<long[]> idle = new ConcurrentLinkedQueue<>();

    /** These are set before any task is forked. */
    private Settings device;
    private long[] first;
    private int firstSize;

    /**
     * @param map as {@link NumberType#bitsOf} takes it
     * @param subject the user's function, with whose class kernels and timings are kept
     */
    TermSections(int count, NumberType type, Object map, Object subject) {
        this.count = count;
        this.type = type;
        term = type.bitsOf(map);
        this.subject = subject;
    }

    /** A body of the right class, which must not run. */
    IntConsumer sample() {
        return new Fill(term, 0, new long[0], subject);
    }

    boolean prepare(Settings target) {
        long[] bits = new long[Math.min(count, SHORTEST)];
        return Launcher.offer(Mode.COMPILE, target, 0, bits.length, new Fill(term, 0, bits, subject));
    }

    /** Has {@code reduction} read the terms. Returns false, with nothing run, if the device refuses. */
    boolean offer(Settings target, Consumer<TermSections> reduction) {
        device = target;
        first = firstSection(count, device);
        firstSize = Math.min(count, first.length);
        boolean isTaken = Launcher.offer(Mode.RUN, device, 0, firstSize, new Fill(term, 0, first, subject));
        if (isTaken) {
            reduction.accept(this);
        }
        // After an exception the JDK's other tasks go on reading, so the array is then not used again.
        SPARE.keep(first);
        return isTaken;
    }

    /** Either room for all the terms, or as long as a task's section. */
    private static long[] firstSection(int count, Settings device) {
        long most = Math.min(MOST_TERMS, Allowance.limit(device.mayCollect()) / Long.BYTES);
        long[] unused = SPARE.poll();
        // A card makes room for a whole array, however little of it is written.
        if (unused != null && count <= unused.length && count > unused.length / 2 && unused.length <= most) {
            return unused;
        }
        int room = (int) Math.min(most, Allowance.freeBytes() / HEAP_SHARE / Long.BYTES);
        int share = Math.max(SHORTEST, Math.min(LONGEST, room / (ForkJoinPool.getCommonPoolParallelism() + 2)));
        return new long[count <= room ? count : Math.min(count, share)];
    }

    /** Gives a consumer the terms of items {@code from} to {@code to - 1}, in order. Any thread may call it. */
    public void read(int from, int to, Object sink) {
        if (from < firstSize) {
            type.feed(sink, first, from, Math.min(to, firstSize));
        }
        if (to <= firstSize) {
            return;
        }
        long[] unused = idle.poll(), bits = unused != null ? unused : new long[firstSize];
        for (int start = Math.max(from, firstSize); start < to; ) {
            int size = Math.min(to - start, bits.length);
            compute(start, start + size, bits);
            type.feed(sink, bits, 0, size);
            start += size;
        }
        idle.add(bits);
    }

    /** The other cores have tasks of their own. What the device refuses, this task runs, as it would have anyway. */
    private void compute(int from, int to, long[] bits) {
        Fill body = new Fill(term, from, bits, subject);
        ThreadPlacement alone = ThreadPlacement.ofOneCore();
        boolean isTaken;
        try {
            isTaken = Launcher.offer(Mode.RUN, device, from, to, body);
        } finally {
            alone.close();
        }
        if (!isTaken) {
            body.acceptAll(from, to);
        }
    }

    /** Its index is the item's own, since only in that does the compiler find rows and columns. */
    private record Fill(IntToLongFunction term, int first, long[] bits, Object subject) implements Wrapper {
        @Override
        public void accept(int item) {
            bits[item - first] = term.applyAsLong(item);
        }
    }
}
