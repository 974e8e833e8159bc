package dev.sunda.internal;

import java.util.function.IntConsumer;

/** Says where a body would run, and what its kernel would do. */
public final class Explainer {
    /** For a launch of a size that suits the body's arrays. */
    public static String explain(IntConsumer body) {
        throw new UnsupportedOperationException();
    }

    public static String explain(int count, IntConsumer body) {
        throw new UnsupportedOperationException();
    }

    private Explainer() {}
}
