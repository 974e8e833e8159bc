package dev.sunda.bench.everyday;

import java.util.SplittableRandom;

/** The columns that the queries read. */
class Orders {
    final int n = 10_000_000;
    private final SplittableRandom random = new SplittableRandom(6);
    final int[] shop = random.ints(n, 0, 200).toArray();
    final int[] quantity = random.ints(n, 1, 50).toArray();
    final int[] cents = random.ints(n, 1, 100_000).toArray();
}
