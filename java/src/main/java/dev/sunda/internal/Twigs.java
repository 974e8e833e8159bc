package dev.sunda.internal;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntConsumer;

/**
 * The lowest levels of a reduction by {@link Levels}, in one launch: an item maps and combines a whole subtree. That
 * saves storing its values, but repeats the user's code, so it is for functions that have proved light.
 */
record Twigs(Terms terms, int first, long[] totals, LowestFailure failure) implements Wrapper {
    static final int HEIGHT = 4, SIZE = 1 << HEIGHT;

    private static final int FEWEST_ITEMS = 1 << 13, LIGHT_NANOS = 8;

    private static final PerBody<AtomicBoolean> IS_LIGHT = new PerBody<>() {
        @Override
        AtomicBoolean create() {
            return new AtomicBoolean();
        }
    };

    /** Takes the time of a whole reduction. */
    static void note(Settings device, Terms terms, int count, long nanos) {
        if (applies(device, count) && nanos < (long) count * LIGHT_NANOS) {
            IS_LIGHT.of(sample(terms)).set(true);
        }
    }

    /** It compiles them, if they are. */
    static boolean areWorthIt(Settings device, Terms terms, int count) {
        return applies(device, count)
                && IS_LIGHT.of(sample(terms)).get()
                && Launcher.prepareAttempt(device, 1, sample(terms));
    }

    private static boolean applies(Settings device, int count) {
        return device.device() == DeviceKind.CPU && count >= FEWEST_ITEMS;
    }

    private static IntConsumer sample(Terms terms) {
        return new Twigs(terms, 0, new long[1], new LowestFailure());
    }

    @Override
    public Object subject() {
        return terms.map();
    }

    @Override
    public void accept(int twig) {
        try {
            int item = first + twig * SIZE;
            totals[twig] = terms.combine(ofEight(item), ofEight(item + 8));
        } catch (Throwable thrown) {
            failure.add(twig);
            throw thrown;
        }
    }

    private long ofEight(int item) {
        return terms.combine(ofFour(item), ofFour(item + 4));
    }

    private long ofFour(int item) {
        long left = terms.combine(terms.value(item), terms.value(item + 1));
        return terms.combine(left, terms.combine(terms.value(item + 2), terms.value(item + 3)));
    }
}
