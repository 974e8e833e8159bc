package dev.sunda.internal.device;

import dev.sunda.internal.Native;
import dev.sunda.internal.report.Counters;
import java.util.Arrays;
import java.util.Locale;

/** The register of devices. A new kind of GPU gets a constant here, and a case in {@link #driver}. */
public enum DeviceKind {
    CPU(2_000, Native.CPU_LAUNCHES, Native.CPU_ITEMS),
    PTX(30_000, Native.PTX_LAUNCHES, Native.PTX_ITEMS),
    HSAIL(200_000, Native.HSAIL_LAUNCHES, Native.HSAIL_ITEMS),
    JVM(0, Counters.OF_JVM_LAUNCHES, Counters.OF_JVM_ITEMS);

    /** It cannot beat a launch that takes fewer nanoseconds than this elsewhere. */
    public final long latencyNanos;

    /** Positions in {@link Counters#snapshot}. */
    public final int launchCounter, itemCounter;

    DeviceKind(long latencyNanos, int launchCounter, int itemCounter) {
        this.latencyNanos = latencyNanos;
        this.launchCounter = launchCounter;
        this.itemCounter = itemCounter;
    }

    /** Only a GPU has one. It is no field, so that a program loads no class for a GPU that it does not use. */
    public GpuDriver driver() {
        return switch (this) {
            case PTX -> Cuda.DRIVER;
            case HSAIL -> Okra.DRIVER;
            case CPU, JVM -> throw new IllegalArgumentException(this + " is not a GPU");
        };
    }

    public boolean isGpu() {
        return this != CPU && this != JVM;
    }

    /** Whether it is a GPU with this one of {@link GpuDriver}'s traits. */
    public boolean has(int trait) {
        return isGpu() && (driver().traits & trait) != 0;
    }

    /** Returns the kind with this name, in any letter case, or throws with the valid names. */
    public static DeviceKind named(String name) {
        for (DeviceKind kind : values()) {
            if (name.equalsIgnoreCase(kind.name())) {
                return kind;
            }
        }
        throw new IllegalArgumentException(
                "unknown kind of device \"" + name + "\"; the valid ones are " + Arrays.toString(values()));
    }

    /** Returns the name as users write it. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
