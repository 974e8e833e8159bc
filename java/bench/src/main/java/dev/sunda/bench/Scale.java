package dev.sunda.bench;

/** The sizes of the twelve workloads. {@code -Dsunda.bench.scale=10} gives each ten times the work. */
final class Scale {
    static final String PROPERTY = "sunda.bench.scale";

    private static final int FACTOR = Integer.getInteger(PROPERTY, 1);

    /** For a size to which the work is proportional. */
    static int linear(int size) {
        return size * FACTOR;
    }

    /** For a size of which the work is this power. */
    static int root(int size, int power) {
        return (int) Math.round(size * Math.pow(FACTOR, 1.0 / power));
    }

    private Scale() {}
}
