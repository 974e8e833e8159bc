package dev.sunda;

import dev.sunda.internal.Native;
import dev.sunda.internal.device.DeviceKind;
import java.time.Duration;
import java.util.StringJoiner;

/**
 * An immutable snapshot of Sunda's process-wide counters. Subtract two snapshots to learn what ran between them.
 *
 * <pre>{@code
 * long before = Sunda.statistics().launches("cpu");
 * Sunda.forEach(n, body);
 * boolean compiled = Sunda.statistics().launches("cpu") > before;
 * }</pre>
 */
public final class Statistics {
    private final long[] counters;

    Statistics(long[] counters) {
        this.counters = counters;
    }

    /**
     * Counts the launches, of one item or more, that started on a kind of device.
     *
     * @param device {@code cpu}, {@code ptx}, {@code hsail} or {@code jvm}, in any letter case
     * @return the number of launches
     * @throws IllegalArgumentException if {@code device} is none of these
     */
    public long launches(String device) {
        return counters[DeviceKind.named(device).launchCounter];
    }

    /**
     * Counts the items given to a kind of device. A launch that threw may count items that it never reached.
     *
     * @param device {@code cpu}, {@code ptx}, {@code hsail} or {@code jvm}, in any letter case
     * @return the number of items
     * @throws IllegalArgumentException if {@code device} is none of these
     */
    public long items(String device) {
        return counters[DeviceKind.named(device).itemCounter];
    }

    /**
     * Counts the items that began in compiled code and returned to the JVM, for instance to throw.
     *
     * @return the number of items
     */
    public long itemsHandedBack() {
        return counters[Native.ITEMS_HANDED_BACK];
    }

    /**
     * Counts the kernels that were compiled. A lambda keeps its kernel when its captured values change.
     *
     * @return the number of kernels
     */
    public long kernelsCompiled() {
        return counters[Native.KERNELS_COMPILED];
    }

    /**
     * Adds up the time spent compiling.
     *
     * @return the total over all kernels
     */
    public Duration compileTime() {
        return Duration.ofNanos(counters[Native.COMPILE_NANOS]);
    }

    /** Returns one line for people to read. Its form may change. */
    @Override
    public String toString() {
        StringJoiner parts = new StringJoiner(", ", "Statistics[", "]");
        for (DeviceKind kind : DeviceKind.values()) {
            long launches = counters[kind.launchCounter], items = counters[kind.itemCounter];
            if (launches > 0 || items > 0) {
                parts.add(kind + ": " + items + " item(s) in " + launches + " launch(es)");
            }
        }
        return parts.add(itemsHandedBack() + " item(s) handed back")
                .add(kernelsCompiled() + " kernel(s) compiled in " + compileTime().toMillis() + " ms")
                .toString();
    }
}
