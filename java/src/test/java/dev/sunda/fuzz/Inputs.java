package dev.sunda.fuzz;

import dev.sunda.behaviour.harness.Primitive;
import dev.sunda.behaviour.harness.Samples;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.Random;

/** The values that a generated program captures in one launch. Equal arguments give equal, fresh values. */
public final class Inputs {
    /** Loop counters and {@code k} are less than this. */
    static final int SMALL = 10;

    private static final int[] WIDTHS = {1, 2, 3, 5, 8, 16, 17, 32, 33, 64, 100};

    private final int items, width, leaver;
    private final double chance;
    private final Random random;
    private final Neighbour neighbour = new Neighbour();
    private double[] draws;

    Inputs(int items, long seed, double chance) {
        this.items = items;
        this.chance = chance;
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

    /** A draw below this takes a detour. */
    public double chance() {
        return chance;
    }

    /** Where each item leaves its draw. It is the same array each time. */
    public double[] draws() {
        if (draws == null) {
            draws = new double[items];
            Arrays.fill(draws, Double.NaN);
        }
        return draws;
    }

    /** Has all that the methods below have lent. */
    Neighbour neighbour() {
        return neighbour;
    }

    /** As {@link #owned}, but every third element, from the first, is the neighbour's. */
    public <T> T lent(Class<T> type, int share) {
        T array = owned(type, share);
        neighbour.lend(array, index -> index % 3 == 0);
        return array;
    }

    /** One row for each item, of three elements, the first of which is the neighbour's. */
    public int[][] lentRows() {
        int[][] rows = Samples.rows(items, row -> 3);
        for (int[] row : rows) neighbour.lend(row, index -> index == 0);
        return rows;
    }

    public Neighbour.Cell[] cells() {
        Neighbour.Cell[] cells = Samples.filled(new Neighbour.Cell[items], item -> new Neighbour.Cell());
        for (int item = 0; item < items; item++) neighbour.lend(cells[item], item % 3 == 0);
        return cells;
    }

    public Protocol protocol(int kind) {
        Protocol protocol = Protocol.of(kind, items);
        neighbour.join(protocol);
        return protocol;
    }

    /** How many elements a scan leaves out at each end of its array. */
    public int margin() {
        return Math.min(width % 4, (items - 1) / 2);
    }

    /** An array to scan, whose margins are the neighbour's. It has no NaN, with which no comparison is associative. */
    public <T> T scanned(Class<T> type) {
        T array = owned(type, 1);
        for (int k = 0; k < items; k++) {
            if (Double.isNaN(Array.getDouble(array, k))) Array.setInt(array, k, k);
        }
        neighbour.lend(array, index -> index < margin() || index >= items - margin());
        return array;
    }

    private <T> T samples(Class<T> array, int length) {
        return array.cast(Primitive.of(array.getComponentType()).samples(length, random.nextLong()));
    }
}
