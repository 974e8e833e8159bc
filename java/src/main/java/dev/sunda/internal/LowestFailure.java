package dev.sunda.internal;

import java.util.OptionalInt;

/** Which item's exception a launch has thrown, as the items themselves report it. */
final class LowestFailure {
    private int item = Integer.MAX_VALUE;

    synchronized void add(int failed) {
        item = Math.min(item, failed);
    }

    /** Empty if no item failed, as when the device did. */
    synchronized OptionalInt item() {
        return item == Integer.MAX_VALUE ? OptionalInt.empty() : OptionalInt.of(item);
    }
}
