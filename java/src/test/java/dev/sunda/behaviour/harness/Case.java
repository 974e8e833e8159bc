package dev.sunda.behaviour.harness;

import java.util.List;
import java.util.function.IntConsumer;

/**
 * A launch whose right answer is whatever a plain loop gives on the JVM.
 *
 * <p>If any item throws, every output must be laid out by item: equal shares, in index order. See {@link Outputs}.
 *
 * @param outputs the arrays, objects and {@link Snapshot}s to compare, with all that they reach
 * @param leavers how many of the items that end normally may be handed back to the JVM
 * @param strict whether the launch runs in strict mode
 * @param throwing whether some item must throw, so that a case about an exception cannot pass by avoiding it
 * @param needsRoom whether items may outgrow the heap or stack that a device starts with
 */
public record Case(int items, IntConsumer body, List<Object> outputs, int leavers, boolean strict, boolean throwing,
        boolean needsRoom) {
    /** A case that runs wholly on the device, in strict mode, and ends normally. */
    public static Case of(int items, IntConsumer body, Object... outputs) {
        return new Case(items, body, List.of(outputs), 0, true, false, false);
    }

    /** A case in which at least one item throws. */
    public static Case throwing(int items, IntConsumer body, Object... outputs) {
        return of(items, body, outputs).throwingIf(true);
    }

    public Case throwingIf(boolean someItemThrows) {
        return new Case(items, body, outputs, leavers, strict, someItemThrows, needsRoom);
    }

    /** Allows what strict mode allows: items that return to the JVM to catch, or to initialise a class. */
    public Case handingBack(int atMost) {
        return new Case(items, body, outputs, atMost, strict, throwing, needsRoom);
    }

    /** Turns strict mode off, for items that reach code which does not compile. */
    public Case leaving(int atMost) {
        return new Case(items, body, outputs, atMost, false, throwing, needsRoom);
    }

    /** Lets the first few launches hand back any item, as long as the device then has room for them. */
    public Case needingRoom() {
        return new Case(items, body, outputs, leavers, strict, throwing, true);
    }
}
