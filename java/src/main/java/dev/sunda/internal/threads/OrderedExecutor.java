package dev.sunda.internal.threads;

import dev.sunda.internal.launch.ThreadPlacement;
import dev.sunda.internal.report.Counters;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.RecursiveAction;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.StampedLock;
import java.util.function.IntConsumer;

/**
 * The jvm device: runs items on the caller's thread and the common pool, and throws the lowest item's exception.
 *
 * <p>Threads claim chunks in index order, so when an item fails, every lower one has been claimed and will finish.
 * The caller works too, and waits only for threads that have begun, so a busy or empty pool cannot hold it up.
 */
public final class OrderedExecutor {
    /** A chunk is never abandoned, so this bounds the work that a thread does after another's failure. */
    private static final int LARGEST_CHUNK = 1 << 16;

    /** A claim takes one in this many of a thread's share of the rest, so chunks shrink and threads end together. */
    private static final int CHUNKS_PER_SHARE = 4;

    /** Chunks stop shrinking at this fraction of the first, since each claim contends for one counter. */
    private static final int SHRINK_LIMIT = 4;

    /** A watched launch's chunks start at one item, and grow by at most this factor until they take about this long. */
    private static final int WATCHED_GROWTH = 8, WATCHED_NANOS = 250_000;

    /** A chunk is held up once it has taken so many times as long as another thread's, and at least so long. */
    private static final int STALL_FACTOR = 4, LEAST_STALL_NANOS = 20_000_000;

    /** A thread that spins or reads a socket looks like one that only wants a core, and gets this much longer. */
    private static final int RUNNING_GRACE_NANOS = 2_000_000_000;

    /** Decides whether a launch goes on. Each of its threads asks between chunks. */
    public interface Watch {
        boolean isEnough(int firstUnclaimed, long nanoTime);
    }

    private final IntConsumer body;
    private final ItemLoop loop;
    private final Watch watch;
    private final int end;
    private final int threads;
    private final int smallestChunk;
    private final AtomicInteger next;

    /** Null if the indices are the items. */
    private final Ranges ranges;

    /** Of a watched launch: the threads that are running chunks. Otherwise null. */
    private final Set<Thread> working;

    /** Workers hold it to read. The caller takes it to write and keeps it, which turns late workers away. */
    private final StampedLock gate = new StampedLock();

    private volatile boolean isEnough, isHeldUp, hasFailed;
    private Throwable failure;
    private int failedChunk = Integer.MAX_VALUE;

    /**
     * Runs items {@code from} (not negative) to {@code to - 1}, and counts them but not the launch. No item is running
     * when it returns or throws.
     */
    public static void run(int from, int to, IntConsumer body) {
        run(from, to, body, ItemLoop.SHARED, null);
    }

    /** The same for at least one item of Sunda's own, which the statistics leave out. */
    public static void runUncounted(int count, IntConsumer body) {
        new OrderedExecutor(0, count, body, ItemLoop.SHARED, null, null).runToEnd();
    }

    /**
     * The same for the rest of a launch that leaves a device, as the first item and the end of each range. No chunk has
     * items of two ranges, since in a stream they might be on two threads. The native library calls it.
     */
    static void run(int[] bounds, IntConsumer body) {
        Ranges ranges = new Ranges(0, bounds);
        run(0, ranges.endIndex(), body, ItemLoop.SHARED, null, ranges);
    }

    /**
     * Runs {@code from} to {@code to - 1} until {@code watch}, which may be null, has had enough.
     *
     * @return the first item that has not run
     */
    public static int run(int from, int to, IntConsumer body, ItemLoop loop, Watch watch) {
        return run(from, to, body, loop, watch, null);
    }

    private static int run(int from, int to, IntConsumer body, ItemLoop loop, Watch watch, Ranges ranges) {
        if (from >= to) {
            return from;
        }
        int reached = to;
        try {
            reached = new OrderedExecutor(from, to, body, loop, watch, ranges).runToEnd();
            return reached;
        } finally {
            Counters.JVM_ITEMS.add(reached - from);
        }
    }

    private OrderedExecutor(int from, int to, IntConsumer body, ItemLoop loop, Watch watch, Ranges ranges) {
        this.body = body;
        this.ranges = ranges;
        this.loop = loop;
        this.watch = watch;
        end = to;
        next = new AtomicInteger(from);
        working = watch == null ? null : ConcurrentHashMap.newKeySet();
        int helpers = Confinement.current() == null ? ForkJoinPool.getCommonPoolParallelism() : 0;
        threads = Math.min(to - from, Math.min(helpers + 1, ThreadPlacement.cores()));
        smallestChunk = Math.max(1, (to - from) / (threads * CHUNKS_PER_SHARE * SHRINK_LIMIT));
    }

    private int runToEnd() {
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
        return next.get();
    }

    private void runChunks() {
        if (watch == null) {
            runUntilStopped();
            return;
        }
        long chunkNanos;
        do {
            working.add(Thread.currentThread());
            try {
                chunkNanos = runUntilStopped();
            } finally {
                working.remove(Thread.currentThread());
            }
        } while (mustGoOn(chunkNanos));
    }

    /**
     * Once the watch has had enough, waits for the other threads' chunks. If one takes far longer than this thread's
     * last did, it may be waiting for an item that nobody has claimed, so the launch runs to its end.
     */
    private boolean mustGoOn(long chunkNanos) {
        long since = System.nanoTime(), timeout = Math.max(LEAST_STALL_NANOS, STALL_FACTOR * chunkNanos);
        while (!working.isEmpty() && !hasFailed && next.get() < end) {
            long waited = System.nanoTime() - since;
            if (!isEnough || waited > timeout && (waited > timeout + RUNNING_GRACE_NANOS || isAnyWaiting())) {
                isHeldUp |= isEnough;
                isEnough = false;
                return true;
            }
            if (waited < 2 * WATCHED_NANOS) {
                Thread.yield();
            } else {
                LockSupport.parkNanos(WATCHED_NANOS);
            }
        }
        return false;
    }

    private boolean isAnyWaiting() {
        return working.stream().anyMatch(thread -> thread.getState() != Thread.State.RUNNABLE);
    }

    /** Returns how long its last chunk took, if it is watched. */
    private long runUntilStopped() {
        long chunkNanos = 0;
        int limit = watch == null ? LARGEST_CHUNK : 1;
        long began = watch == null ? 0 : System.nanoTime();
        for (int from = next.get(); from < end && !isEnough && !hasFailed; from = next.get()) {
            int to = from + Math.min(chunkSize(end - from), limit), first = from;
            if (ranges != null) {
                to = Math.min(to, ranges.endOfRangeAt(from));
                first = ranges.itemAt(from);
            }
            if (!next.compareAndSet(from, to)) {
                continue;
            }
            try {
                loop.run(first, first + to - from, body);
                if (watch != null) {
                    long now = System.nanoTime();
                    double growth = Math.min(WATCHED_GROWTH, (double) WATCHED_NANOS / (now - began));
                    limit = (int) Math.min(LARGEST_CHUNK, Math.max(1, (to - from) * growth));
                    chunkNanos = now - began;
                    began = now;
                    if (watch.isEnough(next.get(), now) && !isHeldUp) {
                        isEnough = true;
                    }
                }
            } catch (Throwable thrown) {
                // No calls here: the stack or the heap may have just run out.
                hasFailed = true;
                synchronized (this) {
                    if (from < failedChunk) {
                        failedChunk = from;
                        failure = thrown;
                    }
                }
            }
        }
        return chunkNanos;
    }

    private int chunkSize(int remaining) {
        int preferred = Math.max(remaining / (threads * CHUNKS_PER_SHARE), smallestChunk);
        return Math.min(preferred, remaining);
    }

    /** Throws a checked exception as it is, since bodies in other JVM languages may throw those. */
    @SuppressWarnings("unchecked")
    static <T extends Throwable> void rethrow(Throwable thrown) throws T {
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
