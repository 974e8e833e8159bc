package dev.sunda.kit;

import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * A speed that Sunda should reach on an H100.
 *
 * @param key its figure is called {@code key.sunda}
 * @param peer the figure of which the bound is a percentage, or null if the bound is in the figure's own unit
 */
record Target(String name, String key, String unit, String peer, int bound) {
    private static final String MICROSECONDS = "us";

    static final List<Target> ALL = List.of(
            new Target("product with fma, of cuBLAS", "fused", "GFLOP/s", "product.peer", 70),
            new Target("product without fma, of cuBLAS", "unfused", "GFLOP/s", "product.peer", 35),
            new Target("matrix-vector loop, of memory's peak", "rows", "GB/s", "memory.peak", 70),
            new Target("matrix-vector reduction, of memory's peak", "nestedRows", "GB/s", "memory.peak", 70),
            new Target("dot product, of memory's peak", "dot", "GB/s", "memory.peak", 70),
            new Target("scan, of memory's peak", "scan", "GB/s", "memory.peak", 70),
            new Target("stencil, of memory's peak", "stencil", "GB/s", "memory.peak", 70),
            new Target("resident launch", "residentLaunch", MICROSECONDS, null, 4),
            new Target("small launch with its copies", "smallLaunch", MICROSECONDS, null, 10),
            new Target("large upload, of page-locked C", "upload", "GB/s", "upload.peer", 85),
            new Target("large download, of page-locked C", "download", "GB/s", "download.peer", 85),
            new Target("decoding at Llama 3.2 1B's shape", "llama", "tokens/s", null, 400));

    private static final String ROW = "%-10s %-42s %-9s %10s %10s %7s  %-14s %s";
    static final String HEADING =
            ROW.formatted("source", "target", "unit", "Sunda", "peer", "share", "bound", "verdict");

    static String verdict(boolean isMet) {
        return isMet ? "met" : "MISSED";
    }

    /** Only a full run on a card gets shares, and only one on an H100 gets verdicts. */
    String row(Map<String, Double> figures, Card card, boolean isQuick) {
        Double own = figures.get(key + ".sunda"), other = peer == null ? null : figures.get(peer);
        boolean isMeasured = own != null && (peer == null || other != null), isReal = !card.isSimulator() && !isQuick;
        boolean isTime = unit.equals(MICROSECONDS);
        double value = !isMeasured ? Double.NaN : peer == null ? own : 100 * own / other;
        String verdict = !isMeasured ? "not measured"
                : !isReal || !card.name().contains("H100") ? "not judged"
                : verdict(isTime ? value < bound : value >= bound);
        return ROW.formatted(card.isSimulator() ? "simulator" : "card", name, unit, number(own), number(other),
                isMeasured && isReal && peer != null ? number(value) + "%" : "-",
                (isTime ? "under " : "at least ") + bound + (peer == null ? "" : "%"), verdict);
    }

    static String number(Double value) {
        return value == null ? "-" : String.format(Locale.ROOT, "%.1f", value);
    }
}
