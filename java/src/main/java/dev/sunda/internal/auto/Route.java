package dev.sunda.internal.auto;

import dev.sunda.internal.device.DeviceKind;

/** A way in which {@code auto} can run a launch. A set of them is an {@code int} of their {@link #bit}s. */
public enum Route {
    /** The JVM, on the calling thread until the launch proves long. */
    ALONE(DeviceKind.JVM, 0, 100_000),
    /** The JVM, on the common pool. */
    POOL(DeviceKind.JVM, 3_000, Long.MAX_VALUE),
    CPU(DeviceKind.CPU, 2_000, Long.MAX_VALUE),
    PTX(DeviceKind.PTX, 30_000, Long.MAX_VALUE),
    HSAIL(DeviceKind.HSAIL, 200_000, Long.MAX_VALUE);

    public final DeviceKind device;

    /** It cannot beat a launch that takes fewer nanoseconds than the first of these, or more than the second. */
    final long shortest, longest;

    Route(DeviceKind device, long shortest, long longest) {
        this.device = device;
        this.shortest = shortest;
        this.longest = longest;
    }

    int bit() {
        return 1 << ordinal();
    }

    boolean isIn(int routes) {
        return (routes & bit()) != 0;
    }

    public boolean isCompiled() {
        return device != DeviceKind.JVM;
    }

    public boolean isGpu() {
        return this == PTX || this == HSAIL;
    }
}
