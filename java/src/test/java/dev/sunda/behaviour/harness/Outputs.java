package dev.sunda.behaviour.harness;

import static org.junit.jupiter.api.Assertions.fail;

import java.lang.reflect.Array;
import java.util.List;
import java.util.Objects;

/** Compares arrays bit for bit, except that all NaNs are equal. */
public final class Outputs {
    public static void assertEqual(List<Object> expected, List<Object> actual) {
        for (int k = 0; k < expected.size(); k++) compare("output " + k, expected.get(k), actual.get(k));
    }

    /**
     * Compares what belongs to the first {@code settled} of {@code items} items. Each item owns an equal share of an
     * output's elements, or, if they do not divide evenly, of the elements of its rows laid end to end.
     */
    static void assertEqualBelow(int settled, int items, List<Object> expected, List<Object> actual) {
        for (int k = 0; k < expected.size(); k++) {
            Object want = expected.get(k), got = actual.get(k);
            while (Array.getLength(want) % items != 0) {
                want = joinRows(want);
                got = joinRows(got);
            }
            compareElements("output " + k, want, got, Array.getLength(want) / items * settled);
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

    private static void compare(String place, Object want, Object got) {
        if (Objects.deepEquals(want, got)) return;
        if (want != null && got != null && want.getClass().isArray()) {
            compareElements(place, want, got, Math.min(Array.getLength(want), Array.getLength(got)));
        }
        fail(place + " is " + got + ", but the plain loop gives " + want);
    }

    private static void compareElements(String place, Object want, Object got, int count) {
        for (int k = 0; k < count; k++) {
            Object wanted = Array.get(want, k), found = Array.get(got, k);
            if (!Objects.deepEquals(wanted, found)) compare(place + "[" + k + "]", wanted, found);
        }
    }

    private Outputs() {}
}
