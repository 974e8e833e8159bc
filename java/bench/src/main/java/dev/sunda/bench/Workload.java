package dev.sunda.bench;

import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntConsumer;

/**
 * A job whose {@code body} runs once for each index below {@code items}.
 *
 * @param output the primitive array that the body overwrites
 * @param exact false if the body calls {@code Math.exp} or its kin, whose last place may differ
 */
record Workload(int items, IntConsumer body, Object output, boolean exact) {
    private static final double TOLERANCE = 1e-9;

    /** The values that the body holds, in the order of their first use. */
    List<Object> captured() {
        return fieldsOf(body);
    }

    static List<Object> fieldsOf(Object owner) {
        return Arrays.stream(owner.getClass().getDeclaredFields()).map(field -> {
            try {
                field.setAccessible(true);
                return field.get(owner);
            } catch (IllegalAccessException e) {
                throw new IllegalStateException(e);
            }
        }).toList();
    }

    /** Throws unless the output agrees with that of a copy that ran on the JVM. */
    void checkAgainst(Workload reference) {
        for (int i = 0; i < Array.getLength(output); i++) {
            double expected = Array.getDouble(reference.output, i);
            double actual = Array.getDouble(output, i);
            boolean close = !exact && Math.abs(expected - actual) <= TOLERANCE * Math.max(1, Math.abs(expected));
            if (Double.compare(expected, actual) != 0 && !close) {
                throw new AssertionError("element " + i + " is " + actual + ", but the JVM gives " + expected);
            }
        }
    }
}
