package dev.sunda.behaviour.launches;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.below;
import static dev.sunda.behaviour.harness.Samples.filled;
import static dev.sunda.behaviour.harness.Samples.ints;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.InEachWay;
import dev.sunda.behaviour.harness.OnEveryDevice;
import dev.sunda.behaviour.harness.Oracle;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Tag;

/**
 * Loops that a device may run a stretch of rounds at a time, with the checks of the whole stretch made first. Items
 * make different numbers of rounds, so every way of cutting a loop into stretches occurs.
 */
@Tag("behaviour")
@Tag("every-device")
class StretchesTest extends CaseSuite {
    private static final int ITEMS = 41, TABLE = 29;
    /** The round that fails: each end of a long stretch and of a short one, the rest, and none. */
    private static final int[] FAULTS = {0, 1, 15, 16, 19, 22, 31, 32, ITEMS - 2, ITEMS};

    private record Cell(int bin) {}

    private static void checkEveryFault(Device device, IntFunction<Case> factory) {
        for (int round : FAULTS) Oracle.check(device, () -> factory.apply(round).throwingIf(round < ITEMS));
    }

    /** Indices into the table, with this one for that round. */
    private static int[] indices(int round, int index) {
        int[] indices = below(TABLE, ITEMS + 1);
        indices[round] = index;
        return indices;
    }

    @OnEveryDevice
    void loadedIndexBeforeAnyStore(Device device) {
        for (int bad : new int[] {TABLE, -1, Integer.MIN_VALUE}) {
            checkEveryFault(device, round -> {
                int[] column = indices(round, bad), table = ints(TABLE), out = new int[ITEMS];
                return Case.of(ITEMS, i -> {
                    int sum = 0;
                    for (int k = 0; k < ITEMS - 1 - i; k++) sum = sum * 31 + table[column[k]];
                    out[i] = sum;
                }, out);
            });
        }
    }

    @OnEveryDevice
    void storesOfEarlierRoundsStand(Device device) {
        checkEveryFault(device, round -> {
            int[] column = indices(round, TABLE), table = ints(TABLE);
            long[] out = new long[ITEMS * ITEMS];
            return Case.of(ITEMS, i -> {
                for (int k = 0; k < ITEMS - 1 - i; k++) out[i * ITEMS + k] += table[column[k]];
            }, out);
        });
    }

    @OnEveryDevice
    void indexOfAnIndex(Device device) {
        for (boolean isOuter : new boolean[] {false, true}) {
            checkEveryFault(device, round -> {
                int[] first = indices(round, isOuter ? TABLE : Integer.MAX_VALUE), table = ints(7);
                int[] second = below(7, TABLE + 1), out = new int[ITEMS];
                second[TABLE] = 7;
                return Case.of(ITEMS, i -> {
                    int sum = 0;
                    for (int k = ITEMS - 2 - i; k >= 0; k--) sum = sum * 31 + table[second[first[k]]];
                    out[i] = sum;
                }, out);
            });
        }
    }

    @InEachWay
    void indexInAFieldOfWhatMayBeNull(Device device) {
        for (Cell bad : new Cell[] {null, new Cell(TABLE)}) {
            checkEveryFault(device, round -> {
                Cell[] cells = filled(new Cell[ITEMS + 1], k -> k == round ? bad : new Cell(k * 7 % TABLE));
                int[] table = ints(TABLE), out = new int[ITEMS];
                return Case.of(ITEMS, i -> {
                    int sum = 0;
                    for (int k = 0; k < ITEMS - 1 - i; k++) sum = sum * 31 + table[cells[k].bin()];
                    out[i] = sum;
                }, out);
            });
        }
    }

    @OnEveryDevice
    void loadedDivisor(Device device) {
        checkEveryFault(device, round -> {
            int[] divisors = new int[ITEMS + 1], out = new int[ITEMS];
            Arrays.setAll(divisors, k -> k - round);
            return Case.of(ITEMS, i -> {
                int sum = 0;
                for (int k = 0; k < ITEMS - 1 - i; k++) sum += 100_000 / divisors[k];
                out[i] = sum;
            }, out);
        });
    }

    @OnEveryDevice
    void iteratorOverAList(Device device) {
        checkEveryFault(device, round -> {
            List<Cell> cells = new ArrayList<>();
            for (int k = 0; k < ITEMS - 1; k++) cells.add(k == round ? null : new Cell(k));
            int[] out = new int[ITEMS];
            return Case.of(ITEMS, i -> {
                int sum = i;
                for (Cell cell : cells) sum = sum * 31 + cell.bin();
                out[i] = sum;
            }, out);
        });
    }

    static Case badIndexBeyondABreak() {
        int[] column = indices(21, -1), table = ints(TABLE), out = new int[ITEMS];
        return Case.of(ITEMS, i -> {
            int sum = 0;
            for (int k = 0; k < i; k++) {
                if (column[k] < 0) break;
                sum = sum * 31 + table[column[k]];
            }
            out[i] = sum;
        }, out);
    }

    static Case indexThatAnEarlierRoundMends() {
        int[] table = ints(TABLE), column = new int[ITEMS * ITEMS], out = new int[ITEMS];
        Arrays.fill(column, -1);
        return Case.of(ITEMS, i -> {
            int sum = 0;
            column[i * ITEMS] = 0;
            for (int k = i * ITEMS; k < i * ITEMS + i; k++) {
                sum += table[column[k]];
                column[k + 1] = sum & 15;
            }
            out[i] = sum;
        }, out, column);
    }

    static Case indexThatAnEarlierRoundSpoils() {
        int[] table = ints(TABLE), column = new int[ITEMS * ITEMS], out = new int[ITEMS];
        return Case.throwing(ITEMS, i -> {
            int sum = 0;
            for (int k = 0; k < ITEMS - 1; k++) {
                sum += table[column[i * ITEMS + k]];
                column[i * ITEMS + k + 1] = k * i;
            }
            out[i] = sum;
        }, out, column);
    }

    static Case counterThatMeetsItsLimitOrStartsPastIt() {
        int[] table = ints(ITEMS), out = new int[ITEMS];
        int limit = 37;
        return Case.throwing(ITEMS, i -> {
            int sum = 0;
            for (int k = i; k != limit; k++) sum = sum * 31 + table[k];
            out[i] = sum;
        }, out);
    }

    static Case ownTestOfAValueThatWraps() {
        int[] out = new int[ITEMS];
        int limit = Integer.MAX_VALUE - 3;
        return Case.throwing(ITEMS, i -> {
            int sum = 0;
            for (int k = 0; k < i; k++) {
                if (k * 0x0FFF_FFFF + 0x1000_0000 + (i == 30 ? 5 : -9) >= limit) throw new IllegalStateException();
                sum = sum * 31 + k;
            }
            out[i] = sum;
        }, out);
    }

    static Case arithmeticAloneAtTheEndsOfTheInts() {
        int[] out = new int[ITEMS];
        return Case.of(ITEMS, i -> {
            int hash = 0;
            for (int k = Integer.MAX_VALUE - i; k < Integer.MAX_VALUE; k++) hash = mix(hash, k);
            for (int k = Integer.MIN_VALUE + 3 * i; k > Integer.MIN_VALUE + 2; k -= 3) hash = mix(hash, k);
            for (int k = Integer.MAX_VALUE - i; k != Integer.MIN_VALUE + 5; k++) hash = mix(hash, k);
            out[i] = hash;
        }, out);
    }
}
