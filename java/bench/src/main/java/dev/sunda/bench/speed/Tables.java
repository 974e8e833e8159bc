package dev.sunda.bench.speed;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.stream.DoubleStream;

/** Writes times as Markdown. {@code tools/draw_chart.py} finds the columns by their headings. */
final class Tables {
    /** One job's times in milliseconds, and the share of its items that a kernel finished. */
    record Row(String name, double stream, double sunda, double share, OptionalDouble peer) {
        double overStream() {
            return stream / sunda;
        }
    }

    private static final String OVER_STREAM = "Speed over the stream's", OVER_PEER = "Speed over native code's";

    /** Every job counts in the mean over the stream, wherever its items ran. */
    static String summary(Map<Suite, List<Row>> suites) {
        List<List<String>> lines = new ArrayList<>();
        lines.add(List.of("Suite", "Jobs", OVER_STREAM, "Lowest", "Highest", "Jobs mostly on the JVM", OVER_PEER));
        suites.forEach((suite, rows) -> lines.add(rows.isEmpty()
                ? List.of(suite.title, whyEmpty(suite), "", "", "", "", "")
                : List.of(suite.title, "" + rows.size(), mean(overStream(rows)),
                        figure(overStream(rows).min().orElseThrow()), figure(overStream(rows).max().orElseThrow()),
                        "" + rows.stream().filter(row -> row.share() < 0.5).count(), meanOverPeers(rows))));
        return markdown(lines);
    }

    static String of(Suite suite, List<Row> rows) {
        if (rows.isEmpty()) return "This suite has no figures: " + whyEmpty(suite) + ".\n";
        List<List<String>> lines = new ArrayList<>();
        lines.add(List.of("Job", "Stream, ms", "Sunda, ms", OVER_STREAM, "Items in kernels", "Native, ms", OVER_PEER));
        for (Row row : rows) {
            boolean hasPeer = row.peer().isPresent();
            lines.add(List.of(row.name(), figure(row.stream()), figure(row.sunda()), figure(row.overStream()),
                    Math.round(100 * row.share()) + "%", hasPeer ? figure(row.peer().getAsDouble()) : "no peer",
                    hasPeer ? figure(row.peer().getAsDouble() / row.sunda()) : ""));
        }
        lines.add(List.of("**Geometric mean**", "", "", mean(overStream(rows)), "", "", meanOverPeers(rows)));
        return markdown(lines.stream().map(line -> line.subList(0, line.size() - (suite.hasPeers ? 0 : 2))).toList());
    }

    /** The first line has the headings. */
    static String markdown(List<List<String>> lines) {
        StringBuilder table = new StringBuilder();
        for (List<String> cells : lines) {
            boolean isHeading = table.isEmpty();
            table.append("| ").append(String.join(" | ", cells)).append(" |\n");
            if (isHeading) table.append("|---|").append("---:|".repeat(cells.size() - 1)).append('\n');
        }
        return table.toString();
    }

    static String mean(DoubleStream ratios) {
        return figure(Math.exp(ratios.map(Math::log).average().orElseThrow()));
    }

    /** To three digits. */
    static String figure(double value) {
        return new BigDecimal(value, new MathContext(3)).toPlainString();
    }

    private static String whyEmpty(Suite suite) {
        return suite.needsNewerJdk() ? "it needs JDK 22" : "it was not run";
    }

    private static DoubleStream overStream(List<Row> rows) {
        return rows.stream().mapToDouble(Row::overStream);
    }

    private static String meanOverPeers(List<Row> rows) {
        List<Row> paired = rows.stream().filter(row -> row.peer().isPresent()).toList();
        if (paired.isEmpty()) return "no peers";
        String mean = mean(paired.stream().mapToDouble(row -> row.peer().getAsDouble() / row.sunda()));
        return paired.size() == rows.size() ? mean : mean + " (" + paired.size() + " of " + rows.size() + ")";
    }

    private Tables() {}
}
