package dev.sunda.kit;

import java.util.Map;

/** No run on the simulator gets a verdict, so this gives the targets made-up cards and figures. */
final class VerdictsTest {
    private static final Card H100 = card("NVIDIA H100 80GB HBM3");

    public static void main(String[] args) {
        expectShare("fused", "product.peer", 70);
        expectShare("unfused", "product.peer", 35);
        for (String key : "rows nestedRows dot scan stencil".split(" ")) expectShare(key, "memory.peak", 70);
        expectShare("upload", "upload.peer", 85);
        expectShare("download", "download.peer", 85);
        expectBound("residentLaunch", 3.9, 4);
        expectBound("smallLaunch", 9.9, 10);
        expectBound("llama", 400, 399.9);

        Map<String, Double> fast = Map.of("fused.sunda", 90.0, "product.peer", 100.0);
        expect("fused", fast, card("NVIDIA A100"), false, "90.0% .* not judged");
        expect("fused", fast, H100, true, "100.0 +- .* not judged");
        expect("fused", fast, card("Sunda PTX Simulator H100"), false, "100.0 +- .* not judged");
        expect("fused", Map.of("fused.sunda", 90.0), H100, false, "90.0 +- +- .* not measured");
        expect("llama", Map.of(), H100, false, "not measured");
    }

    private static void expectShare(String key, String peer, int percent) {
        expect(key, Map.of(key + ".sunda", percent * 20.0, peer, 2000.0), H100, false, percent + ".0% .* met");
        expect(key, Map.of(key + ".sunda", percent * 20.0 - 2, peer, 2000.0), H100, false, "MISSED");
    }

    private static void expectBound(String key, double met, double missed) {
        expect(key, Map.of(key + ".sunda", met), H100, false, "met");
        expect(key, Map.of(key + ".sunda", missed), H100, false, "MISSED");
    }

    private static void expect(String key, Map<String, Double> figures, Card card, boolean isQuick, String ending) {
        Target target = Target.ALL.stream().filter(it -> it.key().equals(key)).findAny().orElseThrow();
        String row = target.row(figures, card, isQuick);
        if (!row.matches(".* " + ending)) throw new AssertionError("'" + row + "' does not end in '" + ending + "'");
    }

    private static Card card(String name) {
        return new Card(name, "9.0", "13.0", "libcuda.so.1");
    }

    private VerdictsTest() {}
}
