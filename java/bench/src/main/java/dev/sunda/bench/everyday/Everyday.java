package dev.sunda.bench.everyday;

import dev.sunda.bench.everyday.MonteCarlo.Source;
import dev.sunda.bench.jobs.Job;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;

/** Ordinary jobs with objects and libraries, written as for a parallel stream and never edited to suit the compiler. */
public final class Everyday {
    public static Map<String, Supplier<Job>> all() {
        Map<String, Supplier<Job>> jobs = new LinkedHashMap<>();
        jobs.put("tracer", PathTracer::new);
        jobs.put("particles", () -> new Particles(false));
        jobs.put("nbody", () -> new Particles(true));
        jobs.put("jacobi-rows", () -> new Jacobi(false));
        jobs.put("jacobi-cells", () -> new Jacobi(true));
        jobs.put("forest", Forest::new);
        jobs.put("pagerank", PageRank::new);
        jobs.put("groupby", GroupBy::new);
        jobs.put("filter", Filter::new);
        jobs.put("histogram", Histogram::new);
        jobs.put("mc-tlr-gaussian", () -> new MonteCarlo(Source.LOCAL_GAUSSIAN));
        jobs.put("mc-tlr-uniform", () -> new MonteCarlo(Source.LOCAL_UNIFORM));
        jobs.put("mc-math-random", () -> new MonteCarlo(Source.MATH_RANDOM));
        jobs.put("mc-new-random", () -> new MonteCarlo(Source.SEEDED_RANDOM));
        jobs.put("mc-splittable", () -> new MonteCarlo(Source.SEEDED_SPLITTABLE));
        jobs.put("fuzzy", Fuzzy::new);
        jobs.put("blur", Blur::new);
        jobs.put("bigdecimal", () -> new Loans(false));
        jobs.put("dates", () -> new Loans(true));
        jobs.put("median", RollingMedian::new);
        return jobs;
    }

    private Everyday() {}
}
