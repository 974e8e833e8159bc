package dev.sunda.bench.everyday;

import dev.sunda.Sunda;
import dev.sunda.bench.jobs.Engine;
import dev.sunda.bench.jobs.Job;
import java.util.stream.IntStream;

/** Selects rows. Sunda has no filter, so its side is what a user has to write instead. */
final class Filter extends Orders implements Job {
    private boolean wanted(int i) {
        return quantity[i] > 25 && cents[i] < 10_000;
    }

    @Override
    public Object run(Engine engine) {
        if (engine == Engine.STREAM) return IntStream.range(0, n).parallel().filter(this::wanted).toArray();
        int[] before = new int[n];
        Sunda.forEach(n, i -> before[i] = wanted(i) ? 1 : 0);
        Sunda.parallelPrefix(before, Integer::sum);
        int[] kept = new int[before[n - 1]];
        Sunda.forEach(n, i -> {
            if (wanted(i)) kept[before[i] - 1] = i;
        });
        return kept;
    }
}
