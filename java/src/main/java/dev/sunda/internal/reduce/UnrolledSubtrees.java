package dev.sunda.internal.reduce;

import dev.sunda.internal.device.DeviceKind;
import dev.sunda.internal.launch.Launcher;
import dev.sunda.internal.launch.Mode;
import dev.sunda.internal.launch.PerBody;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.launch.Wrapper;
import dev.sunda.internal.threads.LowestFailure;
import java.util.function.IntConsumer;

/**
 * The lowest levels of a reduction by {@link LevelReduction}, in one launch: an item maps and combines a whole
 * subtree. That saves storing its values, but repeats the user's code, so it is for light functions, and only while it
 * pays.
 */
record UnrolledSubtrees(Terms terms, int first, long[] totals, LowestFailure failure) implements Wrapper {
    static final int HEIGHT = 4, SIZE = 1 << HEIGHT;

    private static final int FEWEST_ITEMS = 1 << 13, LIGHT_NANOS = 4;

    /** After so many reductions, unrolling must have beaten the best time without it. */
    static final int TRIAL = 64;

    /** By the map's class, and then by the operator's. */
    private static final PerBody<ClassValue<Times>> TIMES = new PerBody<>() {
        @Override
        protected ClassValue<Times> create() {
            return new ClassValue<>() {
                @Override
                protected Times computeValue(Class<?> operator) {
                    return new Times();
                }
            };
        }
    };

    /** The best so far, in nanoseconds for an item. */
    private static final class Times {
        private double without = Double.POSITIVE_INFINITY, with = Double.POSITIVE_INFINITY;
        private long runs;

        synchronized void add(boolean wasUnrolled, double nanos) {
            if (wasUnrolled) {
                with = Math.min(with, nanos);
                runs++;
            } else {
                without = Math.min(without, nanos);
            }
        }

        synchronized boolean favourUnrolling() {
            return without < LIGHT_NANOS && (runs < TRIAL || with < without);
        }
    }

    /** Takes the time of a whole reduction. */
    static void note(Settings device, Terms terms, int count, boolean wasUnrolled, long nanos) {
        if (applies(device, count)) {
            timesOf(terms).add(wasUnrolled, (double) nanos / count);
        }
    }

    /** It compiles them, if they are. */
    static boolean areWorthIt(Settings device, Terms terms, int count) {
        return applies(device, count)
                && timesOf(terms).favourUnrolling()
                && Launcher.offer(Mode.COMPILE_TENTATIVE, device, 0, 1, sample(terms))
                && Launcher.offer(Mode.COMPILE_TENTATIVE, device, 0, 1, ofNodes(terms, new long[SIZE], new long[1]));
    }

    /** For as many levels further up. It does not say which item failed. */
    static UnrolledSubtrees ofNodes(Terms terms, long[] nodes, long[] totals) {
        return new UnrolledSubtrees(new Terms.OfNodes(terms, nodes), 0, totals, new LowestFailure());
    }

    private static Times timesOf(Terms terms) {
        return TIMES.of(sample(terms)).get(terms.operator().getClass());
    }

    private static boolean applies(Settings device, int count) {
        return device.kind() == DeviceKind.CPU && count >= FEWEST_ITEMS;
    }

    private static IntConsumer sample(Terms terms) {
        return new UnrolledSubtrees(terms, 0, new long[1], new LowestFailure());
    }

    @Override
    public Object subject() {
        return terms.map();
    }

    @Override
    public void accept(int subtree) {
        try {
            int item = first + subtree * SIZE;
            totals[subtree] = terms.combine(ofEight(item), ofEight(item + 8));
        } catch (Throwable thrown) {
            failure.add(subtree, thrown);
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
