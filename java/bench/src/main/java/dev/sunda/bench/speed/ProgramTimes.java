package dev.sunda.bench.speed;

import dev.sunda.bench.Machine;
import dev.sunda.bench.Outputs;
import dev.sunda.bench.jobs.Engine;
import dev.sunda.bench.jobs.Job;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/**
 * Times whole JVMs that run one everyday job once, on unchanged streams, without the agent and twice with it, the
 * first time with no code in the cache. The arguments are Sunda's jar, a folder for the cache, and the jobs if not all
 * are wanted.
 */
public final class ProgramTimes {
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
        List<String> names = args.length > 2 ? List.of(args).subList(2, args.length) : all;
        if (!all.containsAll(names)) throw new IllegalArgumentException("the jobs are " + all);
        List<List<String>> lines = new ArrayList<>();
        lines.add(List.of("Program", "JDK, ms", "Speed of the first run", "Speed of the second"));
        List<DoubleStream.Builder> ratios = List.of(DoubleStream.builder(), DoubleStream.builder());
        Path home = Files.createDirectories(Path.of(args[1])).toAbsolutePath();
        // This unpacks the library, as the first use on a machine does.
        Child.linesOf(List.of(System.getProperty("java.home") + "/bin/java", "-Duser.home=" + home, "-jar", args[0]));
        List<String> underAgent = List.of("-javaagent:" + args[0], "-Duser.home=" + home, "-Dsunda.cache.disk=on");
        for (String name : names) {
            Stream.of(home.resolve(".cache/sunda/code").toFile().listFiles()).forEach(File::delete);
            double[] millis = new double[4];
            for (int run = 0; run < 2; run++) {
                long start = System.nanoTime();
                Child plain = Child.ofJvm(List.of(), Program.class, name);
                millis[run] = OneJob.millisSince(start);
                start = System.nanoTime();
                Child agent = Child.ofJvm(underAgent, Program.class, name);
                millis[2 + run] = OneJob.millisSince(start);
                Outputs.check(plain.sample(), agent.sample(), plain.figures()[0]);
            }
            double plain = (millis[0] + millis[1]) / 2, first = plain / millis[2], second = plain / millis[3];
            ratios.get(0).add(first);
            ratios.get(1).add(second);
            lines.add(List.of(name, Tables.figure(plain), Tables.figure(first), Tables.figure(second)));
        }
        lines.add(List.of(
                "**Geometric mean**", "", Tables.mean(ratios.get(0).build()), Tables.mean(ratios.get(1).build())));
        System.out.printf("%nWhole JVMs under the agent; %s%n%n%s", Machine.describe(), Tables.markdown(lines));
    }

    private ProgramTimes() {}
}
