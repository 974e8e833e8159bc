package dev.sunda.internal;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Pairs;

/** Folds of both widths of value, whose lambdas are new in each copy of this class. */
public final class Sums implements Runnable {
    public Sums() {}

    @Override
    public void run() {
        int count = 1024 * Runtime.getRuntime().availableProcessors() + 77;
        assertEquals(
                Pairs.reduce(count, 0, i -> i * i, (a, b) -> a * 31 + b),
                Sunda.reduceInt(count, 0, i -> i * i, (a, b) -> a * 31 + b));
        assertEquals(
                Pairs.reduce(count, 0.0, i -> 1.0 / (i + 1), (a, b) -> a - b),
                Sunda.reduceDouble(count, 0, i -> 1.0 / (i + 1), (a, b) -> a - b));
    }
}
