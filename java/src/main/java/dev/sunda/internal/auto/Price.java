package dev.sunda.internal.auto;

/**
 * The time on the JVM that earns a body its compilation.
 *
 * @param first while the native library has yet to be loaded
 * @param needsLanes whether that buys only a kernel with lanes. Any other must earn a second try
 */
record Price(long first, long later, boolean needsLanes) {
    /** For a call of the API. */
    static final Price ASKED = new Price(50_000_000, 10_000_000, false);

    /**
     * For the agent, in the time of all threads together. It offers no stream until the program has paid for the
     * library and for a first compilation.
     */
    static final Price UNASKED = new Price(300_000_000, 600_000_000, true);

    /** The same, if the program has paid in an earlier run, and this one may be shorter. */
    static final Price RECALLED = new Price(3_000_000_000L, UNASKED.later, true);

    /** For the agent, if the body gained in the program's last run, and so has its code in the cache. */
    static final Price PROVEN = new Price(20_000_000, 20_000_000, false);
}
