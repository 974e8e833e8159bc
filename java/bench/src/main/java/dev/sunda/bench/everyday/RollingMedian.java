package dev.sunda.bench.everyday;

import dev.sunda.bench.jobs.Engine;
import dev.sunda.bench.jobs.Job;
import java.util.Arrays;
import java.util.SplittableRandom;

/** A sort in each item. */
final class RollingMedian implements Job {
    private final double[] series = new SplittableRandom(12).doubles(1_000_000 + 50).toArray();

    @Override
    public Object run(Engine engine) {
        double[] medians = new double[series.length - 50];
        engine.forEach(medians.length, i -> {
            double[] window = Arrays.copyOfRange(series, i, i + 51);
            Arrays.sort(window);
            medians[i] = window[25];
        });
        return medians;
    }
}
