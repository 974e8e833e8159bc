package dev.sunda.internal.auto;

import dev.sunda.internal.device.DeviceKind;
import java.util.ArrayList;
import java.util.List;

/**
 * A way in which {@code auto} can run a launch: two on the JVM, and one on each other kind of device. A set of them is
 * an {@code int} of their {@link #bit}s.
 *
 * @param shortest it cannot beat a launch that takes fewer nanoseconds than this
 * @param longest nor one that takes more than this
 */
record Route(int index, DeviceKind device, long shortest, long longest) {
    /** The JVM, on the calling thread until the launch proves long. */
    static final Route ALONE = new Route(0, DeviceKind.JVM, 0, 100_000);

    /** The JVM, on the common pool. */
    static final Route POOL = new Route(1, DeviceKind.JVM, 3_000, Long.MAX_VALUE);

    /** Each is at its {@link #index}. */
    static final Route[] ALL = all();

    static final Route CPU = of(DeviceKind.CPU);

    private static Route[] all() {
        List<Route> routes = new ArrayList<>(List.of(ALONE, POOL));
        for (DeviceKind kind : DeviceKind.values()) {
            if (kind != DeviceKind.JVM) {
                routes.add(new Route(routes.size(), kind, kind.latencyNanos, Long.MAX_VALUE));
            }
        }
        return routes.toArray(new Route[0]);
    }

    /** For the JVM, it is {@link #POOL}. */
    static Route of(DeviceKind kind) {
        int index = POOL.index;
        while (ALL[index].device != kind) {
            index++;
        }
        return ALL[index];
    }

    int bit() {
        return 1 << index;
    }

    boolean isIn(int routes) {
        return (routes & bit()) != 0;
    }

    boolean isCompiled() {
        return device != DeviceKind.JVM;
    }

    @Override
    public String toString() {
        return this == ALONE ? device + " on one thread" : device.toString();
    }
}
