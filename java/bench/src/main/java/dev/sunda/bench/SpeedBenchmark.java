package dev.sunda.bench;

import dev.sunda.Sunda;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** Times a warm launch both ways. Each gets a JVM of its own, so the stream's call site sees one lambda. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Fork(1)
@Warmup(iterations = 2, time = 1)
@Measurement(iterations = 5, time = 400, timeUnit = TimeUnit.MILLISECONDS)
public class SpeedBenchmark {
    /** A name from {@link Catalogue}. {@link SpeedReport} supplies them all. */
    @Param("saxpy")
    String name;

    private Workload workload;

    @Setup
    public void createWorkload() {
        workload = Catalogue.create(name);
    }

    @Benchmark
    public void stream() {
        IntStream.range(0, workload.items()).parallel().forEach(workload.body());
    }

    @Benchmark
    public void sunda() {
        Sunda.forEach(workload.items(), workload.body());
    }
}
