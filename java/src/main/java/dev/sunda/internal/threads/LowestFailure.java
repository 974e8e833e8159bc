package dev.sunda.internal.threads;

import java.util.OptionalInt;

/** Which item's exception a launch has thrown, as the items themselves report it. */
public final class LowestFailure {
    private int item = Integer.MAX_VALUE;
    private Throwable cause;

    public synchronized void add(int failed, Throwable thrown) {
        if (failed < item) {
            item = failed;
            cause = thrown;
        }
    }

    /** Empty if the launch threw something else, as when the device failed. Lower items may then not have run. */
    public synchronized OptionalInt itemOf(Throwable thrown) {
        return thrown == cause ? OptionalInt.of(item) : OptionalInt.empty();
    }
}
