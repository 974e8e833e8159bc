package dev.sunda.internal.threads;

import dev.sunda.internal.launch.ThreadPlacement;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.function.IntSupplier;

/**
 * Runs the rest of a launch on the JVM for as long as the launching thread is held up in items that were handed back,
 * since those may be waiting for the rest. {@code src/runtime/deopt/rescue.rs} finds its methods by name and
 * descriptor.
 *
 * <p>As a body, it has an index for each item of the backlog, and then one for each pending item.
 */
final class Rescue implements IntConsumer {
    private static final long DELAY_MILLIS = 20, IDLE_SECONDS = 1;
    private static final ScheduledThreadPoolExecutor TIMER =
            new ScheduledThreadPoolExecutor(1, work -> Daemons.unstarted("sunda-watchdog", 0, work));

    static {
        TIMER.setRemoveOnCancelPolicy(true);
        TIMER.setKeepAliveTime(IDLE_SECONDS, TimeUnit.SECONDS);
        TIMER.allowCoreThreadTimeOut(true);
    }

    private final IntConsumer body;
    private final long backlog;
    private final int backlogSize;
    private final Ranges pending;

    /** Set by whichever comes first: the rescue's start, or its end. */
    private final AtomicBoolean isDecided = new AtomicBoolean();

    /** The rescue's threads, and its start until that has made them. */
    private final AtomicInteger working = new AtomicInteger(1);

    private final CompletableFuture<Void> stopped = new CompletableFuture<>();
    private final LowestFailure failure = new LowestFailure();
    private volatile boolean isOver;
    private volatile int reached;
    private volatile Throwable thrown;
    private Future<?> alarm;

    private Rescue(IntConsumer body, long backlog, int backlogSize, int[] bounds) {
        this.body = body;
        this.backlog = backlog;
        this.backlogSize = backlogSize;
        pending = new Ranges(backlogSize, bounds);
    }

    static boolean isBarred() {
        return Confinement.current() != null;
    }

    /**
     * @param bounds null if the common pool is to take no part
     * @param mayQueue whether the backlog's items may wait for each other. They are then no more than the cores
     * @return null if no other thread may run the items
     */
    static Rescue offer(IntConsumer body, long backlog, int backlogSize, int[] bounds, boolean mayQueue) {
        if (isBarred() || ThreadPlacement.cores() == 1) {
            return null;
        }
        Rescue rescue = new Rescue(body, backlog, backlogSize, bounds == null ? new int[0] : bounds);
        IntSupplier all = bounds == null ? null : ThreadPlacement.lentTo(rescue::runItems);
        IntSupplier begun = mayQueue ? ThreadPlacement.lentTo(rescue::finishOne) : null;
        try {
            rescue.alarm = TIMER.schedule(() -> rescue.start(all, begun), DELAY_MILLIS, TimeUnit.MILLISECONDS);
        } catch (OutOfMemoryError | SecurityException noThread) {
            // The alarm may be queued all the same, and must then either do nothing or be waited for.
            return rescue.isDecided.getAndSet(true) ? rescue : null;
        }
        return rescue;
    }

    private void start(IntSupplier all, IntSupplier begun) {
        if (isDecided.getAndSet(true)) {
            return;
        }
        try {
            if (all != null) {
                recruit(() -> reached = all.getAsInt());
            }
            for (int item = 1; begun != null && item < backlogSize; item++) {
                recruit(begun::getAsInt);
            }
        } finally {
            leave();
        }
    }

    /** Starts a thread for which {@link #end} waits, if one can be had. */
    private void recruit(Runnable work) {
        working.incrementAndGet();
        try {
            Daemons.unstarted("sunda-rescuer", 0, () -> {
                try {
                    work.run();
                } finally {
                    leave();
                }
            }).start();
        } catch (OutOfMemoryError | SecurityException noThread) {
            leave();
        }
    }

    private void leave() {
        if (working.decrementAndGet() == 0) {
            stopped.complete(null);
        }
    }

    private int finishOne() {
        finishNext(backlog);
        return 0;
    }

    /** Returns the first index that has not run. After a failure, no item above it need run. */
    private int runItems() {
        int count = pending.endIndex();
        try {
            return OrderedExecutor.run(0, count, this, ItemLoop.SHARED, (claimed, now) -> isOver);
        } catch (Throwable lowest) {
            thrown = lowest;
            return count;
        }
    }

    @Override
    public void accept(int index) {
        if (index < backlogSize) {
            finishNext(backlog);
            return;
        }
        int item = pending.itemAt(index);
        try {
            body.accept(item);
        } catch (Throwable cause) {
            failure.add(item, cause);
            throw cause;
        }
    }

    /**
     * Waits for the items that have begun on other threads, and may be called again if it throws.
     *
     * @return null if there were none. Otherwise an {@code int[]} of how many pending items are done with and of the
     *     lowest that threw, and then its exception or null
     */
    static Object[] end(Rescue rescue) {
        rescue.isOver = true;
        if (!rescue.isDecided.getAndSet(true)) {
            rescue.stopped.complete(null);
            rescue.alarm.cancel(false);
        }
        rescue.stopped.join();
        int reached = rescue.reached;
        if (reached == 0) {
            return null;
        }
        int failed = rescue.thrown == null ? 0 : rescue.failure.itemOf(rescue.thrown).orElse(0);
        return new Object[] {new int[] {Math.max(0, reached - rescue.backlogSize), failed}, rescue.thrown};
    }

    private static native void finishNext(long backlog);
}
