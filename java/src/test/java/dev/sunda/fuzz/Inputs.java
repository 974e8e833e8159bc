package dev.sunda.fuzz;

import dev.sunda.behaviour.harness.Primitive;
import dev.sunda.behaviour.harness.Samples;
import java.util.Random;

/** The values that a generated program captures in one launch. Equal arguments give equal, fresh values. */
public final class Inputs {
    /** Loop counters and {@code k} are less than this. */
    static final int SMALL = 10;

    private static final int[] WIDTHS = {1, 2, 3, 5, 8, 16, 17, 32, 33, 64, 100};

    private final int items, width, leaver;
    private final Random random;

    Inputs(int items, long seed) {
        this.items = items;
        random = new Random(seed);
        width = WIDTHS[random.nextInt(WIDTHS.length)];
        leaver = items >= 64 && random.nextBoolean() ? random.nextInt(items) : -1;
    }

    public int items() {
        return items;
    }

    public int width() {
        return width;
    }

    public int small() {
        return random.nextInt(6);
    }

    /** The item at which planted checks begin to fail. Half of the time it is past the last. */
    public int victim() {
        return random.nextInt(2 * items);
    }

    /** The one item that may reach unsupported code. In short launches, and half of the others, it is -1. */
    public int leaver() {
        return leaver;
    }

    @SuppressWarnings("unchecked")
    public <T> T value(Class<T> primitive) {
        return (T) Primitive.of(primitive).sample(random);
    }

    /** Long enough for every index pattern that the generator writes. */
    public <T> T table(Class<T> array) {
        return samples(array, 3 * items + SMALL * (width + SMALL));
    }

    /** Has {@code share} elements for each item. */
    public <T> T owned(Class<T> array, int share) {
        return samples(array, items * share);
    }

    /** One element for each item, in rows of {@link #width}. */
    public int[][] grid() {
        return Samples.rows((items + width - 1) / width, row -> Math.min(width, items - row * width));
    }

    /** One row for each item, of one to four elements. */
    public int[][] ragged() {
        return Samples.rows(items, row -> 1 + random.nextInt(4));
    }

    /** One row for each item. A few are null or empty. */
    public int[][] holes() {
        return Samples.rows(items, row -> random.nextInt(2 * items) == 0 ? random.nextInt(2) - 1 : 1);
    }

    private <T> T samples(Class<T> array, int length) {
        return array.cast(Primitive.of(array.getComponentType()).samples(length, random.nextLong()));
    }
}
