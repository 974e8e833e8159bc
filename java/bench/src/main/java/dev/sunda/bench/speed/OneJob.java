package dev.sunda.bench.speed;

import dev.sunda.Statistics;
import dev.sunda.Sunda;
import dev.sunda.bench.Outputs;
import dev.sunda.bench.jobs.Engine;
import dev.sunda.bench.jobs.Job;
import java.util.stream.Stream;

/**
 * Times one job as parallel streams and through Sunda, turn by turn, and compares the outputs after each turn. It has a
 * JVM to itself, so that no other job's lambda slows the stream's call sites.
 *
 * <p>Its arguments are the suite, the job, and whether to run each side only once. Its figures are the best
 * milliseconds of each side, and the share of the last turn's items that a kernel finished.
 */
public final class OneJob {
    private static final int MIN_TURNS = 2, MAX_TURNS = 4;
    /** Sunda's turns are longer, since it compiles and tunes in the background. */
    private static final double STREAM_MILLIS = 200, SUNDA_MILLIS = 450;
    /** A slow job starts no further turn after this. */
    private static final double JOB_MILLIS = 4000;

    private final Job job;
    private final Engine engine;
    private double bestMillis = Double.POSITIVE_INFINITY;
    private Object output;

    private OneJob(Job job, Engine engine) {
        this.job = job;
        this.engine = engine;
    }

    public static void main(String[] args) {
        Suite suite = Suite.valueOf(args[0]);
        boolean once = Boolean.parseBoolean(args[2]);
        OneJob stream = new OneJob(suite.create(args[1]), Engine.STREAM);
        OneJob sunda = new OneJob(suite.create(args[1]), Engine.SUNDA);
        long start = System.nanoTime();
        double share;
        int turns = 0;
        do {
            stream.runFor(once ? 0 : STREAM_MILLIS);
            Statistics before = Sunda.statistics();
            sunda.runFor(once ? 0 : SUNDA_MILLIS);
            share = shareInKernels(before, Sunda.statistics());
            Outputs.check(stream.output, sunda.output, stream.job.tolerance());
            turns++;
        } while (!once && (turns < MIN_TURNS || turns < MAX_TURNS && millisSince(start) < JOB_MILLIS));
        new Child(new double[] {stream.bestMillis, sunda.bestMillis, share}, Outputs.sample(stream.output)).print();
    }

    private void runFor(double millis) {
        long turnStart = System.nanoTime();
        do {
            long start = System.nanoTime();
            output = job.run(engine);
            bestMillis = Math.min(bestMillis, millisSince(start));
        } while (millisSince(turnStart) < millis);
    }

    private static double shareInKernels(Statistics before, Statistics after) {
        long given = Stream.of("cpu", "ptx", "hsail").mapToLong(kind -> after.items(kind) - before.items(kind)).sum();
        long handedBack = after.itemsHandedBack() - before.itemsHandedBack();
        return Math.max(0.0, given - handedBack) / Math.max(1, given + after.items("jvm") - before.items("jvm"));
    }

    static double millisSince(long start) {
        return (System.nanoTime() - start) / 1e6;
    }
}
