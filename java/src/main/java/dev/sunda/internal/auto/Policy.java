package dev.sunda.internal.auto;

import java.util.Comparator;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.IntStream;

/**
 * What {@code auto} has learnt of one body: whether it has earned a compilation, and a {@link DeviceSelector} for
 * each size. It reads no clock and starts nothing. Races between threads may lose a time, but never grant anything
 * twice.
 */
final class Policy {
    enum Stage { UNEARNED, COMPILING, COMPILED, REFUSED }

    /** Other captured objects may compile, so a refused body is tried again after this long, and ever more seldom. */
    static final long RETRY_NANOS = 1_000_000_000;

    /** Or after so many times its price, if that is more. Of those, a compilation that gains nothing is a twentieth. */
    private static final int RETRY_PRICES = 10;

    /** A GPU is looked for once launches of one size have taken the first in all, and still take the second each. */
    static final long GPU_EARNING_NANOS = 1_000_000_000, GPU_LAUNCH_NANOS = 100_000;

    /** What launches move over PCIe 5 at best. */
    private static final int BYTES_PER_NANO = 36;

    /** Among a size's GPUs, this bit says that they have been looked for. */
    private static final int SOUGHT = 1 << 31;

    private final AtomicReference<Stage> stage;
    private final int jvmRoutes;
    private final Tuner tuner;
    private final Price price;
    private final AtomicReferenceArray<DeviceSelector> selectors = new AtomicReferenceArray<>(Integer.SIZE);
    private final AtomicIntegerArray gpus = new AtomicIntegerArray(Integer.SIZE);
    private volatile long jvmNanos, retryAt, compileNanos;

    /** With no routes on the JVM, as in strict mode, every launch compiles what it needs. */
    Policy(int jvmRoutes, Tuner tuner, Price price) {
        this.jvmRoutes = jvmRoutes;
        this.price = price;
        this.tuner = tuner;
        stage = new AtomicReference<>(jvmRoutes == 0 ? Stage.COMPILED : Stage.UNEARNED);
    }

    Stage stage() {
        return stage.get();
    }

    /** Sizes are alike from one power of two to the next. */
    private static int sizeOf(int items) {
        return Integer.numberOfLeadingZeros(items);
    }

    DeviceSelector selector(int items) {
        int size = sizeOf(items);
        if (selectors.get(size) == null) {
            Route first = Route.ALONE.isIn(jvmRoutes) ? Route.ALONE : fallback();
            selectors.compareAndSet(size, null, new DeviceSelector(first, tuner));
        }
        return selectors.get(size);
    }

    /** The smallest count of each size whose leader has been timed, in order. */
    int[] timedSizes() {
        return IntStream.range(0, Integer.SIZE - 1)
                .map(power -> 1 << power)
                .filter(items -> selectors.get(sizeOf(items)) != null && !Double.isNaN(launchNanos(items)))
                .toArray();
    }

    /** That of the size whose leaders have run for longest, or null if none has. */
    DeviceSelector busiest() {
        return IntStream.of(timedSizes()).mapToObj(this::selector)
                .max(Comparator.comparingLong(DeviceSelector::totalNanos)).orElse(null);
    }

    /** A route that is always open, and good for a launch of any length. */
    Route fallback() {
        return jvmRoutes == 0 ? Route.CPU : Route.POOL;
    }

    int openRoutes(int items) {
        return jvmRoutes | (stage() == Stage.COMPILED ? Route.CPU.bit() | gpus.get(sizeOf(items)) & ~SOUGHT : 0);
    }

    /** Counts a launch that ran on the JVM, unless no device could have been quicker. */
    void spend(long nanos) {
        if (nanos >= Route.CPU.shortest() && stage() != Stage.COMPILED) {
            jvmNanos += nanos;
        }
    }

    /**
     * Returns true to one caller, who must then compile the body and call {@link #endCompile}.
     *
     * @param runningNanos the time so far of a launch that has not been counted
     */
    boolean claimCompile(long runningNanos, boolean isLibraryLoaded) {
        Stage now = stage();
        return hasEarned(now, runningNanos, isLibraryLoaded) && stage.compareAndSet(now, Stage.COMPILING);
    }

    /** Whether {@link #claimCompile} would grant it at this stage. */
    boolean hasEarned(Stage now, long runningNanos, boolean isLibraryLoaded) {
        long due = now == Stage.REFUSED ? retryAt : isLibraryLoaded ? price.later() : price.first();
        return (now == Stage.UNEARNED || now == Stage.REFUSED) && jvmNanos + runningNanos >= due;
    }

    /** Whether the compilation that has been granted is to stop if the kernel would have no lanes. */
    boolean needsLanes() {
        return price.needsLanes() && retryAt == 0;
    }

    void noteCompileTime(long nanos) {
        compileNanos = nanos;
    }

    /** What the body's first kernel took, and so about what another would. */
    long compileNanos() {
        return compileNanos;
    }

    void endCompile(boolean isCompiled) {
        retryAt = 2 * Math.max(jvmNanos, retryAt) + Math.max(RETRY_NANOS, RETRY_PRICES * price.later());
        stage.set(isCompiled ? Stage.COMPILED : Stage.REFUSED);
    }

    /** Returns true once for a size, to a caller who should then look for GPUs and {@link #admit} them. */
    boolean claimGpuSearch(int items) {
        DeviceSelector selector = selector(items);
        return selector.totalNanos() >= GPU_EARNING_NANOS
                && gpus.get(sizeOf(items)) == 0
                && stage() == Stage.COMPILED
                && launchNanos(items) >= GPU_LAUNCH_NANOS
                && gpus.compareAndSet(sizeOf(items), 0, SOUGHT);
    }

    /** Whether a card that took no time to compute would win. */
    boolean isWorthMoving(int items, long bytes) {
        return nanosToMove(bytes) < launchNanos(items);
    }

    static long nanosToMove(long bytes) {
        return bytes / BYTES_PER_NANO;
    }

    void admit(int items, Route gpu) {
        gpus.accumulateAndGet(sizeOf(items), gpu.bit(), (known, added) -> known | added);
    }

    /** What the leader takes for a launch, or NaN if that is not known yet. */
    double launchNanos(int items) {
        DeviceSelector selector = selector(items);
        return selector.cost(selector.leader()) * items;
    }
}
