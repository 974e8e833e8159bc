package dev.sunda.behaviour.arithmetic;

import static dev.sunda.behaviour.harness.Samples.doubles;

import dev.sunda.behaviour.harness.Case;
import java.util.Random;

/** Calls of {@code Math} in awkward places. They match a plain loop only under {@code -Dsunda.math=jvm}. */
public final class MathCases {
    static Case aChaoticIteration(int n) {
        double[] x = new Random(1).doubles(n).toArray();
        return Case.of(n, i -> {
            for (int k = 0; k < 20; k++) x[i] = 0.5 * Math.exp(Math.sin(7 * x[i]));
        }, x);
    }

    static Case underMasksInADivergentLoop(int n) {
        double[] x = doubles(n + 4), out = new double[n];
        return Case.of(n, i -> {
            for (int k = 0; k < i % 4; k++) out[i] += i % 3 == 0 ? Math.log(x[i]) : Math.atan2(x[i + k], k);
        }, out);
    }

    static Case constantAndUniformArguments(int n) {
        double[] out = new double[n];
        double rate = n / 7.0;
        return Case.of(n, i -> {
            double sum = Math.sin(1e22) + Math.log(3) + Math.cos(rate);
            for (int k = 0; k < 3; k++) sum += Math.pow(rate, k + 0.1) * Math.pow(i, rate / n);
            out[i] = sum;
        }, out);
    }

    static Case betweenAStoreAndAFailure(int n) {
        double[] x = new Random(2).doubles(n).toArray(), first = new double[n], second = new double[n];
        return Case.throwing(n, i -> {
            first[i] = Math.exp(x[i]);
            second[i] = Math.cos(first[i]) + 1 / (i - n / 2) + (float) Math.log(x[i]);
        }, first, second);
    }

    private MathCases() {}
}
