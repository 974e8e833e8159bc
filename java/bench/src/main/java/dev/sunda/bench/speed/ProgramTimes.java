package dev.sunda.bench.speed;

import dev.sunda.bench.Machine;
import dev.sunda.bench.Outputs;
import dev.sunda.bench.jobs.Engine;
import dev.sunda.bench.jobs.Job;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.DoubleStream;

/**
 * Times whole JVMs that run one everyday job once, on unchanged streams, without the agent and with it. The arguments
 * are Sunda's jar, and the jobs if not all are wanted.
 */
public final class ProgramTimes {
    private static final int RUNS = 2;

    /** Its one figure is the job's tolerance. */
    public static final class Program {
        public static void main(String[] args) {
            Job job = Suite.EVERYDAY.create(args[0]);
            new Child(new double[] {job.tolerance()}, Outputs.sample(job.run(Engine.STREAM))).print();
        }

        private Program() {}
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        List<String> all = Suite.EVERYDAY.names();
        List<String> names = args.length > 1 ? List.of(args).subList(1, args.length) : all;
        if (!all.containsAll(names)) throw new IllegalArgumentException("the jobs are " + all);
        List<List<String>> lines = new ArrayList<>();
        lines.add(List.of("Program", "JDK, ms", "With the agent, ms", "Speed over the JDK's"));
        DoubleStream.Builder ratios = DoubleStream.builder();
        for (String name : names) {
            double plainMillis = Double.POSITIVE_INFINITY, agentMillis = Double.POSITIVE_INFINITY;
            for (int run = 0; run < RUNS; run++) {
                long start = System.nanoTime();
                Child plain = Child.ofJvm(List.of(), Program.class, name);
                plainMillis = Math.min(plainMillis, OneJob.millisSince(start));
                start = System.nanoTime();
                Child agent = Child.ofJvm(List.of("-javaagent:" + args[0]), Program.class, name);
                agentMillis = Math.min(agentMillis, OneJob.millisSince(start));
                Outputs.check(plain.sample(), agent.sample(), plain.figures()[0]);
            }
            double ratio = plainMillis / agentMillis;
            ratios.add(ratio);
            lines.add(List.of(name, Tables.figure(plainMillis), Tables.figure(agentMillis), Tables.figure(ratio)));
        }
        lines.add(List.of("**Geometric mean**", "", "", Tables.mean(ratios.build())));
        System.out.printf("%nBest of %d whole JVMs; %s%n%n%s", RUNS, Machine.describe(), Tables.markdown(lines));
    }

    private ProgramTimes() {}
}
