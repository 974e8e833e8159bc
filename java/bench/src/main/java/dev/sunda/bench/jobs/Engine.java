package dev.sunda.bench.jobs;

import dev.sunda.Sunda;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/** The two ways to run a job's parallel loops. */
public enum Engine {
    STREAM, SUNDA;

    public void forEach(int n, IntConsumer body) {
        if (this == SUNDA) Sunda.forEach(n, body);
        else IntStream.range(0, n).parallel().forEach(body);
    }

    public <T> void forEach(List<T> items, Consumer<T> body) {
        if (this == SUNDA) Sunda.forEach(items, body);
        else items.parallelStream().forEach(body);
    }

    public double sum(int n, IntToDoubleFunction term) {
        return this == SUNDA
                ? Sunda.reduceDouble(n, 0, term, Double::sum)
                : IntStream.range(0, n).parallel().mapToDouble(term).sum();
    }
}
