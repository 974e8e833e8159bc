package dev.sunda.internal.device;

import dev.sunda.OffloadException;
import dev.sunda.internal.threads.Daemons;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * All that the Java side needs of a kind of GPU. A new kind extends this, and is registered in {@link DeviceKind}.
 * Settings, {@code auto}, reductions, statistics and the list of devices then take it up.
 *
 * <p>An index is the N of a name such as {@code ptx:N}, and 0 if the name has none. Any thread may call any method.
 */
public abstract class GpuDriver {
    /** A trait: users may give an index. */
    public static final int INDEXED = 1;

    /** A trait: each launch copies what it reads and writes, unless that is resident. */
    public static final int OWN_MEMORY = 2;

    /** A trait: its compiler has the intrinsics of a fused reduction. */
    public static final int FUSED_REDUCTIONS = 4;

    final int traits;
    private final String hookName, afterShutdown;
    private final Set<Integer> opened = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean hasHook = new AtomicBoolean();
    private volatile boolean isShutDown;

    /** @param afterShutdown why no GPU opens after {@link #shutDown} */
    GpuDriver(int traits, String hookName, String afterShutdown) {
        this.traits = traits;
        this.hookName = hookName;
        this.afterShutdown = afterShutdown;
    }

    /** One entry for each GPU, or a single one that says why there is none. */
    abstract List<Devices.Description> describe();

    /** The number by which the native library knows a GPU. */
    public abstract int nativeId(int index);

    /** Loads the native library and the driver, and readies a GPU, or throws an {@link OffloadException}. */
    abstract void ready(int index);

    /** Stops launches for good, and frees what the driver holds. It may be called again. */
    abstract void tearDown();

    /** Returns why a GPU cannot be used, or nothing if it can. The first success registers the shutdown hook. */
    public final Optional<String> open(int index) {
        try {
            requireNotShutDown();
            if (!opened.contains(index)) {
                ready(index);
                registerHook();
                opened.add(index);
            }
            return Optional.empty();
        } catch (OffloadException absent) {
            return Optional.of(absent.getMessage());
        }
    }

    private void registerHook() {
        try {
            if (!hasHook.getAndSet(true)) {
                Runtime.getRuntime().addShutdownHook(Daemons.unstarted(hookName, 0, this::shutDown));
            }
        } catch (IllegalStateException shuttingDown) {
            // The launch comes from another hook. The driver frees the context when the process ends.
        }
    }

    final int openCount() {
        return isShutDown ? 0 : opened.size();
    }

    public final void shutDown() {
        isShutDown = true;
        tearDown();
    }

    public final boolean isShutDown() {
        return isShutDown;
    }

    final void requireNotShutDown() {
        if (isShutDown) {
            throw new OffloadException(afterShutdown);
        }
    }
}
