package dev.sunda.kit;

import dev.sunda.bench.GpuJobTimes;
import dev.sunda.bench.GpuTimes;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/** Times each workload on Sunda, in CUDA C and as a parallel stream, one process at a time, and prints the table. */
record Timings(Kit kit, Card card, Results results, Options options) {
    private static final double KERNEL_RATIO_TARGET = 1.1;
    private static final double SECONDS = 1.5;
    private static final int QUICK_ITEMS = 64;
    /** Of the square of items that a whole job has. */
    private static final int SIDE = 4096, QUICK_SIDE = 8;
    /** A workload that hangs may take this long from the others. */
    private static final Duration PATIENCE = Duration.ofSeconds(40);

    private static final Pattern LAUNCH_LINE = Pattern.compile("kernel_ns=(\\d+) copy_ns=(\\d+)");
    private static final String ROW = "%-10s %-13s %10s %10s %6s %-7s %10s %10s %10s %10s %10s %10s %10s %8s";

    /** Medians, in microseconds. */
    private record Times(double kernel, double copies, double whole) {}

    private record Row(String name, Times sunda, Times peer, double resident, double cpu, double stream) {}

    void run(Instant deadline) {
        results.say("\nWorkloads, each checked against the JVM (timings.log)");
        List<Row> rows = new ArrayList<>();
        for (String name : options.chosen(GpuTimes.names())) {
            Instant limit = Instant.now().plus(PATIENCE);
            measure(name, limit.isBefore(deadline) ? limit : deadline, rows);
        }
        if (!rows.isEmpty()) print(rows);
        options.chosen(List.of("jobs")).forEach(name -> timeJobs(name, deadline));
    }

    private void timeJobs(String name, Instant deadline) {
        results.say(card.isSimulator()
                ? "\nWhole jobs, in median microseconds of the SIMULATOR"
                : "\nWhole jobs, in median microseconds on " + card.name());
        List<String> command = kit.java(card, "-Dsunda.strict=true", GpuJobTimes.class.getName(),
                "" + (options.quick() ? QUICK_SIDE : SIDE), "" + (options.quick() ? 0 : SECONDS / 2));
        Outcome outcome = Outcome.of(command, Map.of(), kit.newFolder(), deadline);
        results.log("timings.log", outcome.transcript());
        if (outcome.succeeded()) results.pass(name, "they agree with the JVM\n" + outcome.output().stripTrailing());
        else results.fail(name, outcome.failure());
    }

    /** Logging costs time, so whole launches are timed without it, and their parts in a second process. */
    private void measure(String name, Instant deadline, List<Row> rows) {
        Outcome whole = time(name, Map.of("SUNDA_LOG", "warn"), SECONDS, deadline,
                kit.path("bin/run_peer"), kit.path("peers"));
        if (!whole.succeeded()) {
            results.fail(name, whole.failure());
            return;
        }
        Outcome parts = time(name, Map.of("SUNDA_LOG", "warn,sunda::timing=debug"), SECONDS / 3, deadline);
        if (!parts.succeeded() || !LAUNCH_LINE.matcher(parts.output()).find()) {
            results.fail(name, parts.succeeded() ? "Sunda logged no kernel time" : parts.failure());
            return;
        }
        results.pass(name, "Sunda and CUDA C agree with the JVM");
        rows.add(new Row(name,
                new Times(medianOfLaunches(parts, 1), medianOfLaunches(parts, 2), number(whole, "sunda.whole")),
                new Times(number(whole, "peer.kernel"), number(whole, "peer.copies"), number(whole, "peer.whole")),
                number(whole, "resident.whole"), number(whole, "cpu.whole"), number(whole, "stream.whole")));
    }

    private Outcome time(String name, Map<String, String> environment, double seconds, Instant deadline,
            String... peer) {
        List<String> command = kit.java(card, "-Dsunda.device=ptx", "-Dsunda.strict=true", GpuTimes.class.getName(),
                name, "" + (options.quick() ? QUICK_ITEMS : Integer.MAX_VALUE), "" + (options.quick() ? 0 : seconds));
        command.addAll(List.of(peer));
        Outcome outcome = Outcome.of(command, environment, kit.newFolder(), deadline);
        results.log("timings.log", outcome.transcript());
        return outcome;
    }

    private static double number(Outcome outcome, String key) {
        return Double.parseDouble(outcome.fact(key));
    }

    /** In microseconds. The first half of the launches is left out, as a warm-up. */
    private static double medianOfLaunches(Outcome outcome, int group) {
        List<Double> all =
                LAUNCH_LINE.matcher(outcome.output()).results().map(line -> Double.valueOf(line.group(group))).toList();
        List<Double> warm = all.stream().skip(all.size() / 2).sorted().toList();
        return warm.get(warm.size() / 2) / 1e3;
    }

    private void print(List<Row> rows) {
        results.say(card.isSimulator()
                ? "\nMedian microseconds of the SIMULATOR on the host's CPU. They say nothing about any GPU."
                : "\nMedian microseconds on " + card.name());
        results.say(String.format(ROW, "", "", "kernel", "", "", "", "copies", "", "whole", "", "", "", "", "stream /"));
        results.say(String.format(ROW, "source", "workload", "Sunda", "CUDA C", "ratio", "target", "Sunda", "CUDA C",
                "Sunda", "CUDA C", "resident", "cpu", "stream", "Sunda"));
        rows.forEach(row -> results.say(format(row)));
        results.say("Target: a kernel time of at most " + KERNEL_RATIO_TARGET + " times CUDA C's"
                + (isJudged() ? "" : "; not judged in this run"));
    }

    private String format(Row row) {
        Times sunda = row.sunda(), peer = row.peer();
        double ratio = sunda.kernel() / peer.kernel();
        boolean hasTarget = isJudged() && !row.name().equals(GpuTimes.SMALL_LAUNCH);
        return String.format(ROW, card.isSimulator() ? "simulator" : "card", row.name(),
                micros(sunda.kernel()), micros(peer.kernel()), ratio(ratio),
                hasTarget ? Target.verdict(ratio <= KERNEL_RATIO_TARGET) : "-", micros(sunda.copies()),
                micros(peer.copies()), micros(sunda.whole()), micros(peer.whole()), micros(row.resident()),
                micros(row.cpu()), micros(row.stream()), ratio(row.stream() / sunda.whole()));
    }

    private boolean isJudged() {
        return !card.isSimulator() && !options.quick();
    }

    private static String micros(double value) {
        return String.format(Locale.ROOT, "%.1f", value);
    }

    private String ratio(double value) {
        return card.isSimulator() ? "-" : String.format(Locale.ROOT, "%.2f", value);
    }
}
