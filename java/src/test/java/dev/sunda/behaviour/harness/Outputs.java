package dev.sunda.behaviour.harness;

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
     * Compares what belongs to the first {@code settled} of {@code items} items. Each item owns an equal share of an
     * output's elements, or, if they do not divide evenly, of the elements of its rows laid end to end.
     */
    static void assertEqualBelow(int settled, int items, List<Object> expected, List<Object> actual) {
        Graphs graphs = new Graphs();
        for (int k = 0; k < expected.size(); k++) {
            Object want = Snapshot.valueOf(expected.get(k)), got = Snapshot.valueOf(actual.get(k));
            while (Array.getLength(want) % items != 0) {
                want = joinRows(want);
                got = joinRows(got);
            }
            graphs.compareElements("output " + k, want, got, Array.getLength(want) / items * settled);
        }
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
