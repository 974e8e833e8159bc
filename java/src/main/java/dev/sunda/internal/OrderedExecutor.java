package dev.sunda.internal;

import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.RecursiveAction;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.StampedLock;
import java.util.function.IntConsumer;

/**
 * The jvm device: runs items on the caller's thread and the common pool, and throws the lowest item's exception.
 *
 * <p>Threads claim chunks in index order, so when an item fails, every lower one has been claimed and will finish.
 * The caller works too, and waits only for threads that have begun, so a busy or empty pool cannot hold it up.
 */
final class OrderedExecutor {
    /** A chunk is never abandoned, so this bounds the work that a thread does after another's failure. */
    private static final int LARGEST_CHUNK = 1 << 16;

    /** A claim takes one in this many of a thread's share of the rest, so chunks shrink and threads end together. */
    private static final int CHUNKS_PER_SHARE = 4;

    /** Chunks stop shrinking at this fraction of the first, since each claim contends for one counter. */
    private static final int SHRINK_LIMIT = 4;

    private final IntConsumer body;
    private final int end;
    private final int threads;
    private final int smallestChunk;
    private final AtomicInteger next;

    /** Workers hold it to read. The caller takes it to write and keeps it, which turns late workers away. */
    private final StampedLock gate = new StampedLock();

    private volatile Throwable failure;
    private int failedChunk = Integer.MAX_VALUE;

    /**
     * Runs items {@code from} (not negative) to {@code to - 1}, and counts them but not the launch. No item is running
     * when it returns or throws. The native library calls it too, for the rest of a launch that leaves a device.
     */
    static void run(int from, int to, IntConsumer body) {
        if (from < to) {
            Counters.JVM_ITEMS.add(to - from);
            new OrderedExecutor(from, to, body).runToEnd();
        }
    }

    private OrderedExecutor(int from, int to, IntConsumer body) {
        this.body = body;
        end = to;
        next = new AtomicInteger(from);
        threads = Math.min(to - from, ForkJoinPool.getCommonPoolParallelism() + 1);
        smallestChunk = Math.max(1, (to - from) / (threads * CHUNKS_PER_SHARE * SHRINK_LIMIT));
    }

    private void runToEnd() {
        Team team = new Team(threads - 1);
        try {
            if (threads > 1) {
                ForkJoinPool.commonPool().execute(team);
            }
            runChunks();
            // A pool that never gets to the task must not keep it, and the body with it.
            team.tryUnfork();
        } finally {
            gate.writeLock();
        }
        if (failure != null) {
            OrderedExecutor.<RuntimeException>rethrow(failure);
        }
    }

    private void runChunks() {
        for (int from = next.get(); from < end && failure == null; from = next.get()) {
            int to = from + chunkSize(end - from);
            if (!next.compareAndSet(from, to)) {
                continue;
            }
            try {
                runItems(from, to, body);
            } catch (Throwable thrown) {
                // No calls here: the stack or the heap may have just run out.
                synchronized (this) {
                    if (from < failedChunk) {
                        failedChunk = from;
                        failure = thrown;
                    }
                }
            }
        }
    }

    private int chunkSize(int remaining) {
        int preferred = Math.max(remaining / (threads * CHUNKS_PER_SHARE), smallestChunk);
        return Math.min(Math.min(preferred, LARGEST_CHUNK), remaining);
    }

    private static void runItems(int from, int to, IntConsumer body) {
        if (body instanceof Wrapper wrapper) {
            wrapper.acceptAll(from, to);
            return;
        }
        for (int index = from; index < to; index++) {
            body.accept(index);
        }
    }

    /** Throws a checked exception as it is, since bodies in other JVM languages may throw those. */
    @SuppressWarnings("unchecked")
    private static <T extends Throwable> void rethrow(Throwable thrown) throws T {
        throw (T) thrown;
    }

    /** A number of pool threads. The first one wakes the others, as a tree, so the caller pays for one task. */
    @SuppressWarnings("serial")
    private final class Team extends RecursiveAction {
        private final int size;

        Team(int size) {
            this.size = size;
        }

        @Override
        protected void compute() {
            long stamp = gate.tryReadLock();
            if (stamp == 0) {
                return;
            }
            try {
                for (int others = size - 1; others > 0 && next.get() < end; others /= 2) {
                    new Team(others - others / 2).fork();
                }
                runChunks();
            } finally {
                gate.unlockRead(stamp);
            }
        }
    }
}
