package dev.sunda.endurance;

import dev.sunda.Sunda;
import java.util.Arrays;

/** Launches of each kind, on one thread's own data. Each checks its result, and throws if that is wrong. */
final class Chores {
    private static final class Cell {
        int weight;
        long total;
        Note note = new Note(null, 0);
    }

    private record Note(Cell about, long total) {}

    private final int[] out, divisors;
    private final Cell[] cells = new Cell[200];

    Chores(int items) {
        out = new int[items];
        divisors = new int[100];
        Arrays.setAll(cells, i -> new Cell());
    }

    void all(int seed) {
        arrays(seed);
        objects(seed);
        handBack(seed);
        reduction(seed);
    }

    void arrays(int seed) {
        int[] out = this.out;
        Sunda.forEach(out.length, i -> out[i] = mix(i + seed));
        for (int i = 0; i < out.length; i += 1 + out.length / 64) require(out[i] == mix(i + seed), "arrays");
    }

    private void objects(int seed) {
        Cell[] cells = this.cells;
        for (int i = 0; i < cells.length; i++) {
            cells[i].weight = i ^ seed;
            cells[i].total = seed;
        }
        Sunda.forEach(cells.length, i -> cells[i].note = new Note(cells[i], cells[i].total += 3L * cells[i].weight));
        for (int i = 0; i < cells.length; i++) {
            require(cells[i].total == seed + 3L * (i ^ seed), "objects");
            require(cells[i].note.about == cells[i] && cells[i].note.total == cells[i].total, "new objects");
        }
    }

    /** One item stores, leaves the device to throw, and stores again in its handler. */
    private void handBack(int seed) {
        int[] divisors = this.divisors, sums = new int[divisors.length];
        int failing = Math.floorMod(seed, divisors.length);
        Arrays.fill(divisors, 2);
        divisors[failing] = 0;
        Sunda.forEach(sums.length, i -> {
            sums[i] += 1;
            try {
                sums[i] += 10 / divisors[i];
            } catch (ArithmeticException byZero) {
                sums[i] += byZero.getMessage() == null ? 0 : 100;
            }
        });
        for (int i = 0; i < sums.length; i++) require(sums[i] == (i == failing ? 101 : 6), "a hand-back");
    }

    private void reduction(int seed) {
        int[] out = this.out;
        long expected = 0;
        for (int value : out) expected += value ^ seed;
        require(Sunda.reduceLong(out.length, 0, i -> out[i] ^ seed, Long::sum) == expected, "a reduction");
    }

    private static int mix(int value) {
        for (int round = 0; round < 16; round++) value = (value ^ value >>> 15) * 0x2c1b3c6d + round;
        return value;
    }

    static void require(boolean condition, String what) {
        if (!condition) throw new AssertionError("wrong: " + what);
    }
}
