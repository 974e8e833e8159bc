package dev.sunda.bench.everyday;

import dev.sunda.Sunda;
import dev.sunda.bench.jobs.Engine;
import dev.sunda.bench.jobs.Job;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Sums by group. Sunda has no collector, so its side is what a user has to write instead. */
final class GroupBy extends Orders implements Job {
    @Override
    public Object run(Engine engine) {
        Map<Integer, Long> revenue = new HashMap<>();
        if (engine == Engine.STREAM) {
            revenue.putAll(IntStream.range(0, n).parallel().filter(i -> quantity[i] > 10).boxed().collect(
                    Collectors.groupingBy(i -> shop[i],
                            Collectors.summingLong(i -> (long) quantity[i] * cents[i]))));
        } else {
            LongAdder[] totals = new LongAdder[200];
            Arrays.setAll(totals, s -> new LongAdder());
            Sunda.forEach(n, i -> {
                if (quantity[i] > 10) totals[shop[i]].add((long) quantity[i] * cents[i]);
            });
            for (int s = 0; s < totals.length; s++) revenue.put(s, totals[s].sum());
        }
        return IntStream.range(0, 200).mapToDouble(s -> revenue.getOrDefault(s, 0L)).toArray();
    }
}
