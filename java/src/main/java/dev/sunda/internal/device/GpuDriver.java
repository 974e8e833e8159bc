package dev.sunda.internal.device;

import java.util.List;
import java.util.Optional;

/**
 * All that the Java side needs of a kind of GPU. A new kind implements this, and is registered in {@link DeviceKind}.
 * Settings, {@code auto}, reductions, statistics and the list of devices then take it up.
 *
 * <p>An index is the N of a name such as {@code ptx:N}, and 0 if the name has none. Any thread may call any method.
 */
public interface GpuDriver {
    /** One entry for each GPU, or a single one that says why there is none. */
    List<Devices.Description> describe();

    /**
     * Loads the native library and the driver, and readies a GPU. Every launch calls it, so it must be quick once it
     * has succeeded.
     *
     * @return why the GPU cannot be used, or nothing if it can
     */
    Optional<String> open(int index);

    int openCount();

    /** Whether the driver has been shut down, after which no GPU opens again. */
    boolean isShutDown();

    /** The number by which the native library knows a GPU. */
    int nativeId(int index);

    /** Whether users may give an index. */
    boolean isIndexed();

    /** Whether each launch copies what it reads and writes, unless that is resident. */
    boolean hasOwnMemory();

    /** Whether its compiler has the intrinsics of a fused reduction. */
    boolean fusesReductions();
}
