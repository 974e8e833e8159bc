package dev.sunda.internal;

/** The arrays that stay on a card between launches. */
public final class Residency {
    /** Call it before code of the user's runs anywhere but on a card: that code may read or write any array. */
    static void yieldToHost() {}

    private Residency() {}
}
