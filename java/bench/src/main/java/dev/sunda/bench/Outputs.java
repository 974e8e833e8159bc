package dev.sunda.bench;

import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.IntStream;

/** Compares the outputs of jobs. An output is a primitive array, or an array of them. */
public final class Outputs {
    /** These must be as in {@code java/bench/peers/peer.c}. Multiples of the golden ratio spread evenly. */
    private static final int SAMPLES = 1000, GOLDEN = 0x9E3779B9;

    /** Throws unless the elements agree. The tolerance is relative, but for elements below 1 it is absolute. */
    public static void check(Object expected, Object actual, double tolerance) {
        if (Objects.deepEquals(expected, actual)) return;
        double[] wanted = flatten(expected), found = flatten(actual);
        if (wanted.length != found.length) {
            throw new AssertionError("there are " + found.length + " elements, but the JVM gives " + wanted.length);
        }
        for (int i = 0; i < wanted.length; i++) {
            double allowed = tolerance * Math.max(1, Math.abs(wanted[i]));
            boolean close = tolerance > 0 && Math.abs(wanted[i] - found[i]) <= allowed;
            if (Double.compare(wanted[i], found[i]) != 0 && !close) {
                throw new AssertionError("element " + i + " is " + found[i] + ", but the JVM gives " + wanted[i]);
            }
        }
    }

    /** Elements from all over the output, by which one process's result is compared with another's. */
    public static double[] sample(Object output) {
        Object elements = output instanceof Object[] ? flatten(output) : output;
        int length = Array.getLength(elements);
        return IntStream.range(0, SAMPLES)
                .map(k -> (int) (Integer.toUnsignedLong(k * GOLDEN) * length >> 32))
                .mapToDouble(index -> Array.getDouble(elements, index))
                .toArray();
    }

    private static double[] flatten(Object output) {
        if (output instanceof double[] doubles) return doubles;
        if (output instanceof Object[] rows) {
            return Arrays.stream(rows).flatMapToDouble(row -> Arrays.stream(flatten(row))).toArray();
        }
        return IntStream.range(0, Array.getLength(output)).mapToDouble(i -> Array.getDouble(output, i)).toArray();
    }

    private Outputs() {}
}
