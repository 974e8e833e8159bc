package dev.sunda.bench;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.openjdk.jmh.results.Result;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Checks and times the workloads that the arguments name, or all, and prints Sunda's speed beside the stream's. */
public final class SpeedReport {
    public static void main(String[] args) throws RunnerException {
        if (args.length > 0) {
            report(List.of(args));
        } else {
            report(Catalogue.names());
            report(Catalogue.others());
        }
    }

    private static void report(List<String> names) throws RunnerException {
        // All checks come first, so that a wrong answer shows at once and log lines stay out of the table.
        Map<String, Launch> launches = new HashMap<>();
        names.forEach(name -> launches.put(name, checkedLaunch(name)));

        System.out.printf("%nMean time of a warm launch, with JMH's 99.9%% confidence interval; %s%n",
                Machine.describe());
        System.out.printf("%-14s %-7s %20s %20s %7s%n", "workload", "device", "stream, ms", "Sunda, ms", "ratio");
        double sumOfLogRatios = 0;
        int offloaded = 0;
        for (String name : names) {
            Result<?> stream = measure("stream", name);
            Result<?> sunda = measure("sunda", name);
            double ratio = stream.getScore() / sunda.getScore();
            Launch launch = launches.get(name);
            System.out.printf("%-14s %-7s %20s %20s %7.2f%n",
                    name, launch.device(), format(stream), format(sunda), ratio);
            if (launch.offloaded()) {
                sumOfLogRatios += Math.log(ratio);
                offloaded++;
            }
        }
        if (offloaded > 0) {
            System.out.printf("Geometric mean of the %d that did not run on the jvm device: %.2f%n",
                    offloaded, Math.exp(sumOfLogRatios / offloaded));
        }
    }

    private static Launch checkedLaunch(String name) {
        System.out.println("Checking " + name);
        Workload reference = Catalogue.create(name);
        IntStream.range(0, reference.items()).parallel().forEach(reference.body());
        Workload workload = Catalogue.create(name);
        Launch launch = Launch.run(workload.items(), workload.body());
        workload.checkAgainst(reference);
        return launch;
    }

    private static Result<?> measure(String method, String name) throws RunnerException {
        return new Runner(new OptionsBuilder()
                        .include(SpeedBenchmark.class.getName() + "." + method)
                        .param("name", name)
                        .verbosity(VerboseMode.SILENT)
                        .shouldFailOnError(true)
                        .build())
                .runSingle()
                .getPrimaryResult();
    }

    private static String format(Result<?> time) {
        return String.format("%.2f +- %6.2f", time.getScore(), time.getScoreError());
    }

    private SpeedReport() {}
}
