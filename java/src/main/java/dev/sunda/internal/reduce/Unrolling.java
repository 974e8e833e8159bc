package dev.sunda.internal.reduce;

/** Decides from their times whether the CPU uses {@link Level.Unrolled} for one map and one operator. */
final class Unrolling {
    /** After so many reductions, unrolling must have beaten the best time without it. */
    static final int TRIAL = 64;

    /** Only functions that take less than this for an item are tried. */
    private static final int LIGHT_NANOS = 4;

    /** By the map's class, and then by the operator's. */
    private static final ClassValue<ClassValue<Unrolling>> ALL = new ClassValue<>() {
        @Override
        protected ClassValue<Unrolling> computeValue(Class<?> map) {
            return new ClassValue<>() {
                @Override
                protected Unrolling computeValue(Class<?> operator) {
                    return new Unrolling();
                }
            };
        }
    };

    /** The best so far, in nanoseconds for an item. */
    private double without = Double.POSITIVE_INFINITY, with = Double.POSITIVE_INFINITY;
    private long runs;

    static Unrolling of(Terms terms) {
        return ALL.get(terms.map().getClass()).get(terms.operator().getClass());
    }

    synchronized void note(boolean wasUnrolled, double nanosForAnItem) {
        if (wasUnrolled) {
            with = Math.min(with, nanosForAnItem);
            runs++;
        } else {
            without = Math.min(without, nanosForAnItem);
        }
    }

    synchronized boolean pays() {
        return without < LIGHT_NANOS && (runs < TRIAL || with < without);
    }
}
