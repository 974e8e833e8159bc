package dev.sunda.bench.everyday;

import dev.sunda.bench.jobs.Engine;
import dev.sunda.bench.jobs.Job;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/** PageRank over adjacency lists. */
final class PageRank implements Job {
    private final int n = 200_000;
    private final List<List<Integer>> incoming = new ArrayList<>();
    private final int[] outDegree = new int[n];

    PageRank() {
        Random random = new Random(5);
        for (int page = 0; page < n; page++) incoming.add(new ArrayList<>());
        for (int link = 0; link < 10 * n; link++) {
            int from = link / 10, to = (int) (n * Math.pow(random.nextDouble(), 2));
            incoming.get(to).add(from);
            outDegree[from]++;
        }
    }

    @Override
    public Object run(Engine engine) {
        double[] rank = new double[n];
        Arrays.fill(rank, 1.0 / n);
        for (int step = 0; step < 30; step++) {
            double[] old = rank, next = new double[n];
            engine.forEach(n, page -> {
                double total = 0;
                for (int from : incoming.get(page)) total += old[from] / outDegree[from];
                next[page] = 0.15 / n + 0.85 * total;
            });
            rank = next;
        }
        return rank;
    }
}
