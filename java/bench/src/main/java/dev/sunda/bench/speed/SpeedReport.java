package dev.sunda.bench.speed;

import dev.sunda.bench.Machine;
import dev.sunda.bench.speed.Tables.Row;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Checks and times every suite beside parallel streams and native peers, and prints the tables as Markdown. */
public final class SpeedReport {
    private static final String SUMMARY = "summary";

    public static void main(String[] args) throws IOException, InterruptedException {
        if (List.of(args).contains("--help")) {
            System.out.println(Options.USAGE);
            return;
        }
        Options options;
        try {
            options = Options.parse(args);
            // A page that cannot take the tables is refused before the minutes of timing.
            if (options.page().isPresent()) filled(options.page().get(), "", Map.of());
        } catch (IllegalArgumentException e) {
            System.err.println(e.getMessage() + "\n" + Options.USAGE);
            System.exit(2);
            return;
        }
        Peers peers = new Peers(options.peers());
        String caption = "Measured with " + options.describe() + ", on " + Machine.describe() + " of "
                + Machine.processor() + ".\n" + peers.describe() + "\n\n";
        Map<Suite, List<Row>> suites = new EnumMap<>(Suite.class);
        for (Suite suite : Suite.values()) {
            List<Row> rows = new ArrayList<>();
            for (String name : options.chosen(suite)) rows.add(measure(suite, name, options, peers));
            suites.put(suite, rows);
            System.out.println("\n" + suite.title + "\n\n" + Tables.of(suite, rows));
        }
        String summary = caption + Tables.summary(suites);
        System.out.print(summary);
        if (options.page().isPresent()) {
            Files.writeString(options.page().get(), filled(options.page().get(), summary, suites).text());
        }
    }

    private static Row measure(Suite suite, String name, Options options, Peers peers)
            throws IOException, InterruptedException {
        System.err.println("Running " + suite.id() + "/" + name);
        List<String> settings = options.device().map(device -> "-Dsunda.device=" + device).stream().toList();
        Child jvm = Child.ofJvm(settings, OneJob.class, suite.name(), name, "" + options.once());
        double[] figures = jvm.figures();
        return new Row(
                name, figures[0], figures[1], figures[2], peers.bestMillis(suite, name, jvm.sample(), options.once()));
    }

    private static Page filled(Path file, String summary, Map<Suite, List<Row>> suites) throws IOException {
        Page page = new Page(Files.readString(file)).with(SUMMARY, summary);
        for (Suite suite : Suite.values()) {
            page = page.with(suite.id(), Tables.of(suite, suites.getOrDefault(suite, List.of())));
        }
        return page;
    }

    private SpeedReport() {}
}
