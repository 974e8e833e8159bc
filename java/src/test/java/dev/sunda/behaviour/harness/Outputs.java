package dev.sunda.behaviour.harness;

import static org.junit.jupiter.api.Assertions.fail;

import java.lang.reflect.Array;
import java.util.List;

/** Compares arrays and objects bit for bit, except that all NaNs are equal. They must share and cycle alike. */
public final class Outputs {
    public static void assertEqual(List<Object> expected, List<Object> actual) {
        Graphs graphs = new Graphs();
        for (int k = 0; k < expected.size(); k++) {
            graphs.compare("output " + k, Snapshot.valueOf(expected.get(k)), Snapshot.valueOf(actual.get(k)));
        }
    }

    /**
     * Checks what a launch that threw has left. The first {@code settled} of the {@code items} items must have the
     * expected shares of all outputs, and each other item must have either those or the untouched ones.
     */
    static void assertWholeOrUntouched(
            int settled, int items, List<Object> expected, List<Object> untouched, List<Object> actual) {
        List<Object> whole = byItem(expected, items), fresh = byItem(untouched, items), got = byItem(actual, items);
        compareShares(0, settled, items, whole, got);
        // Neighbours mostly fare alike, and a comparison that fails is slow.
        List<Object> likely = fresh, other = whole;
        for (int item = settled; item < items; item++) {
            String difference = differenceAt(item, items, likely, got);
            if (difference == null) continue;
            String otherDifference = differenceAt(item, items, other, got);
            if (otherDifference != null) {
                fail("item %d, above the failure, is half done: %s".formatted(
                        item, likely == whole ? difference : otherDifference));
            }
            other = likely;
            likely = likely == whole ? fresh : whole;
        }
    }

    private static String differenceAt(int item, int items, List<Object> expected, List<Object> actual) {
        try {
            compareShares(item, item + 1, items, expected, actual);
            return null;
        } catch (AssertionError difference) {
            return difference.getMessage();
        }
    }

    private static void compareShares(int from, int to, int items, List<Object> expected, List<Object> actual) {
        Graphs graphs = new Graphs();
        for (int k = 0; k < expected.size(); k++) {
            int share = Array.getLength(expected.get(k)) / items;
            graphs.compareElements("output " + k, expected.get(k), actual.get(k), from * share, to * share);
        }
    }

    /**
     * Each item owns an equal share of an output's elements, or, if they do not divide evenly, of the elements of its
     * rows laid end to end.
     */
    private static List<Object> byItem(List<Object> outputs, int items) {
        return outputs.stream().map(Snapshot::valueOf).map(output -> {
            while (Array.getLength(output) % items != 0) output = joinRows(output);
            return output;
        }).toList();
    }

    private static Object joinRows(Object output) {
        if (!(output instanceof Object[] rows)) throw new IllegalArgumentException("not laid out by item");
        int length = 0;
        for (Object row : rows) length += Array.getLength(row);
        Object joined = Array.newInstance(rows[0].getClass().getComponentType(), length);
        int at = 0;
        for (Object row : rows) {
            System.arraycopy(row, 0, joined, at, Array.getLength(row));
            at += Array.getLength(row);
        }
        return joined;
    }

    private Outputs() {}
}
