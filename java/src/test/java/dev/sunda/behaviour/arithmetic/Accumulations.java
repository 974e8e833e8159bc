package dev.sunda.behaviour.arithmetic;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.Samples;

/** Lambdas for the tests of tuning, in whose own package they would have their frames hidden. */
public final class Accumulations {
    /** Tuned, it has no checks, keeps its sum in a register and loads {@code in[i]} once. */
    public static Case sums(int items, int rounds, int length, boolean isOneArray) {
        int[] out = Samples.ints(items), in = isOneArray ? out : Samples.ints(length);
        return Case.of(items, i -> {
            for (int k = 0; k < rounds; k++) out[i] += in[i] * k;
        }, out).throwingIf(length < items);
    }

    public static Case products(int step) {
        long[] out = new long[5000];
        int rounds = 300;
        return Case.of(out.length, i -> {
            for (int k = 0; k < rounds; k++) out[i] = (out[i] * 31 + i + step) % (rounds + 7);
        }, out);
    }

    private Accumulations() {}
}
