package dev.sunda;

import dev.sunda.internal.device.DeviceKind;
import dev.sunda.internal.report.Counters;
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
    private final Counters.Snapshot counters;

    Statistics(Counters.Snapshot counters) {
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
        return counters.usage(DeviceKind.named(device)).launches();
    }

    /**
     * Counts the items given to a kind of device. A launch that threw may count items that it never reached.
     *
     * @param device {@code cpu}, {@code ptx}, {@code hsail} or {@code jvm}, in any letter case
     * @return the number of items
     * @throws IllegalArgumentException if {@code device} is none of these
     */
    public long items(String device) {
        return counters.usage(DeviceKind.named(device)).items();
    }

    /**
     * Counts the items that began in compiled code and returned to the JVM, for instance to throw.
     *
     * @return the number of items
     */
    public long itemsHandedBack() {
        return counters.itemsHandedBack();
    }

    /**
     * Counts the kernels that were compiled. A lambda keeps its kernel when its captured values change.
     *
     * @return the number of kernels
     */
    public long kernelsCompiled() {
        return counters.kernelsCompiled();
    }

    /**
     * Adds up the time spent compiling.
     *
     * @return the total over all kernels
     */
    public Duration compileTime() {
        return counters.compileTime();
    }

    /** Returns one line for people to read. Its form may change. */
    @Override
    public String toString() {
        StringJoiner parts = new StringJoiner(", ", "Statistics[", "]");
        for (DeviceKind kind : DeviceKind.values()) {
            Counters.Usage usage = counters.usage(kind);
            if (usage.launches() > 0 || usage.items() > 0) {
                parts.add(kind + ": " + usage.items() + " item(s) in " + usage.launches() + " launch(es)");
            }
        }
        return parts.add(itemsHandedBack() + " item(s) handed back")
                .add(kernelsCompiled() + " kernel(s) compiled in " + compileTime().toMillis() + " ms")
                .toString();
    }
}
