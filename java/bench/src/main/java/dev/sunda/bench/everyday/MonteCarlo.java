package dev.sunda.bench.everyday;

import dev.sunda.bench.jobs.Engine;
import dev.sunda.bench.jobs.Job;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.DoubleSupplier;
import java.util.function.IntToDoubleFunction;

/** Prices an Asian option, with each usual source of random numbers. */
record MonteCarlo(Source source) implements Job {
    enum Source { LOCAL_GAUSSIAN, LOCAL_UNIFORM, MATH_RANDOM, SEEDED_RANDOM, SEEDED_SPLITTABLE }

    private static double payoff(DoubleSupplier normal) {
        double spot = 100, total = 0;
        for (int day = 0; day < 50; day++) {
            spot *= Math.exp(0.0002 + 0.02 * normal.getAsDouble());
            total += spot;
        }
        return Math.max(total / 50 - 100, 0);
    }

    private static double boxMuller(double u, double v) {
        return Math.sqrt(-2 * Math.log(1 - u)) * Math.cos(2 * Math.PI * v);
    }

    @Override
    public Object run(Engine engine) {
        int paths = 400_000;
        IntToDoubleFunction path = switch (source) {
            case LOCAL_GAUSSIAN -> i -> payoff(() -> ThreadLocalRandom.current().nextGaussian());
            case LOCAL_UNIFORM -> i -> payoff(() ->
                    boxMuller(ThreadLocalRandom.current().nextDouble(), ThreadLocalRandom.current().nextDouble()));
            case MATH_RANDOM -> i -> payoff(() -> boxMuller(Math.random(), Math.random()));
            case SEEDED_RANDOM -> i -> payoff(new Random(i * 0x9E3779B97F4A7C15L)::nextGaussian);
            case SEEDED_SPLITTABLE -> i -> payoff(new SplittableRandom(i)::nextGaussian);
        };
        return new double[] {engine.sum(paths, path) / paths};
    }

    /** Unseeded runs may differ by about six standard errors. */
    @Override
    public double tolerance() {
        return source.name().startsWith("SEEDED") ? 1e-12 : 13 / Math.sqrt(400_000);
    }
}
