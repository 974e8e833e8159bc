package dev.sunda.fuzz.writer;

import dev.sunda.fuzz.Dice;
import dev.sunda.fuzz.Features;
import java.util.List;
import java.util.stream.Collectors;

/** Methods that each call the one before several times, so that a short source is a large kernel once inlined. */
final class CallTree {
    /** Each call makes arrays whose lengths are not known until the launch. */
    private static final String MATRICES = """
            static #[][] times(#[][] a, #[][] b) {
                #[][] c = new #[a.length][b[0].length];
                for (int r = 0; r < c.length; r++) for (int s = 0; s < c[r].length; s++) {
                    for (int t = 0; t < b.length; t++) c[r][s] += a[r][t] * b[t][s] / 2;
                }
                return c;
            }
            static #[][] plus(#[][] a, #[][] b, int weight) {
                #[][] c = new #[a.length][a[0].length];
                for (int r = 0; r < c.length; r++) for (int s = 0; s < c[r].length; s++) {
                    c[r][s] = (a[r][s] + weight * b[s][r]) / (weight + 1);
                }
                return c;
            }
            """;

    private final Dice dice;
    private final StringBuilder source = new StringBuilder();
    private final String call;

    CallTree(Dice dice, Scope caller, Features features) {
        this.dice = dice;
        call = dice.oneIn(2) ? ofMatrices(caller) : ofStatements(caller, features);
    }

    /** A number, for the caller to mix into its hash. */
    String call() {
        return call;
    }

    String source() {
        return source.toString();
    }

    private String ofMatrices(Scope caller) {
        String type = dice.pick("double", "double", "float", "long");
        String method = "static #[][] tree%d(#[][] p, #[][] q) { return %s; }\n";
        String text = MATRICES + method.formatted(0, operations(3 + dice.below(2)))
                + method.formatted(1, "tree0(tree0(p, q), " + operations(1) + ")")
                + method.formatted(2, "tree1(tree1(" + operations(1) + ", q), tree0(q, p))");
        source.append(text.replace("#", type));
        return "tree2(plus(%1$s, %1$s, i), %1$s)[1][0]".formatted(caller.use(Capture.matrix(type)));
    }

    private String operations(int count) {
        if (count == 0) return dice.pick("p", "q");
        int first = dice.below(count);
        String operands = operations(first) + ", " + operations(count - 1 - first);
        return dice.oneIn(3) ? "plus(" + operands + ", " + (1 + dice.below(4)) + ")" : "times(" + operands + ")";
    }

    private String ofStatements(Scope caller, Features features) {
        Scope leaf = new Scope(List.of(), caller.classes);
        String body = new Statements(dice, leaf, features, () -> "return h;").opening(List.of("h += x;")).body(4);
        String parameters = leaf.captures.stream()
                .map(capture -> ", " + capture.type() + " " + capture.name())
                .collect(Collectors.joining());
        int height = 4 + dice.below(2);
        for (int level = 0; level <= height; level++) {
            source.append("static int tree%d(int i, int x%s) {\n%s}\n".formatted(level, parameters, body.indent(4)));
            body = dice.pick("return CALL(x) ^ CALL(x + 1);", "x = CALL(x); return (x & 3) == 0 ? x : CALL(x);",
                            "return (x + i & 4) == 0 ? CALL(x) : CALL(~x);")
                    .replaceAll("CALL\\((.*?)\\)", "tree" + level + "(i, $1" + leaf.captureArguments() + ")");
        }
        leaf.captures.forEach(caller::use);
        return "tree%d(i, h%s)".formatted(height, leaf.captureArguments());
    }
}
