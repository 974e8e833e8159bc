package dev.sunda.bench.everyday;

import dev.sunda.Sunda;
import dev.sunda.bench.jobs.Engine;
import dev.sunda.bench.jobs.Job;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;

/** The stream collects into private arrays, and Sunda counts with atomics. */
final class Histogram implements Job {
    private final double[] samples = new SplittableRandom(7).doubles(20_000_000).map(u -> u * u).toArray();

    @Override
    public Object run(Engine engine) {
        if (engine == Engine.STREAM) {
            return Arrays.stream(samples).parallel().collect(
                    () -> new int[256],
                    (bins, x) -> bins[(int) (x * 256)]++,
                    (a, b) -> Arrays.setAll(a, bin -> a[bin] + b[bin]));
        }
        AtomicIntegerArray bins = new AtomicIntegerArray(256);
        Sunda.forEach(samples.length, i -> bins.incrementAndGet((int) (samples[i] * 256)));
        return IntStream.range(0, 256).map(bins::get).toArray();
    }
}
