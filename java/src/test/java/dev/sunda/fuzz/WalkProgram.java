package dev.sunda.fuzz;

import dev.sunda.behaviour.harness.Primitive;
import java.util.ArrayList;
import java.util.List;

/**
 * A generated program of the kind that tuning changes most: counted loops over captured bounds, records and rows that
 * belong to one item, neighbours that are clamped or wrapped, and sums that are kept in an array.
 *
 * <p>Its {@code make(n, seed)} draws the sizes. The seed also decides whether {@code same} is the output itself, and,
 * in a program that may throw, which array is too short.
 */
final class WalkProgram {
    private static final List<Primitive> TYPES = List.of(Primitive.BYTE, Primitive.SHORT, Primitive.CHAR, Primitive.INT,
            Primitive.LONG, Primitive.FLOAT, Primitive.FLOAT, Primitive.DOUBLE);
    private static final List<Integer> STRIDES = List.of(1, 2, 3, 4, 5, 8, 9, 16, 19, 32, 37, 70, 130);

    private final Dice dice;
    private final Primitive type;
    private final int stride;
    private final boolean mayThrow;
    private final List<String> counters = new ArrayList<>();
    private final String name, source;

    WalkProgram(long seed) {
        dice = new Dice(seed);
        type = dice.pick(TYPES);
        stride = dice.pick(STRIDES);
        mayThrow = dice.oneIn(3);
        name = "Walk" + seed;
        // After an exception the outputs are compared item by item, so they must lie in the items' order.
        String owner = mayThrow ? "i" : dice.pick("i", "i", "i", "order[i]", "n - 1 - i");
        source = """
                import dev.sunda.behaviour.harness.*;
                class NAME {
                    static TYPE[] samples(int length, long seed) {
                        return (TYPE[]) Primitive.of(TYPE.class).samples(Math.max(length, 0), seed);
                    }
                    static Case make(int n, long seed) {
                        java.util.Random random = new java.util.Random(seed);
                        int stride = STRIDE, few = 1 + random.nextInt(Math.min(stride, 5)), reach = random.nextInt(4);
                        int w = new int[] {1, 7, 40, 64, 100, 700}[random.nextInt(6)], last = n - 1;
                        int cut = THROWS ? random.nextInt(5) : -1;
                        long divisor = random.nextLong() >> random.nextInt(63) | 1;
                        TYPE[] in = samples(n * stride - (cut == 0 ? 1 + random.nextInt(3 * stride) : 0), 1);
                        TYPE[] line = samples(cut == 1 ? n - 1 : n, 2), shared = samples(stride, 3);
                        TYPE[] out = samples(n * stride, 4), same = random.nextBoolean() ? out : samples(n * stride, 5);
                        TYPE[] totals = samples(n, 6);
                        TYPE[][] rows = new TYPE[n][];
                        for (int r = 0; r < n; r++) rows[r] = samples(cut == 2 && r == n / 2 ? stride - 1 : stride, r);
                        int[] order = Samples.permutation(n), flags = Samples.below(3, n), picks = order.clone();
                        if (cut == 3) picks[random.nextInt(n)] = n;
                        return Case.of(n, i -> {
                            int own = OWNER, base = own * stride, x = i % w;
                            WIDE a = 1, b = line[i];
                            BODY
                            totals[own] += a - b;
                        }, out, same, totals);
                    }
                }
                """.replace("BODY", statements(1 + dice.below(3))).replace("NAME", name).replace("OWNER", owner)
                .replace("WIDE", type.isFloating() || type == Primitive.LONG ? "TYPE" : "int")
                .replace("TYPE", type.toString()).replace("STRIDE", "" + stride).replace("THROWS", "" + mayThrow);
    }

    String name() {
        return name;
    }

    String source() {
        return source;
    }

    private String statements(int count) {
        StringBuilder text = new StringBuilder();
        for (int k = 0; k < count; k++) text.append(statement()).append('\n');
        return text.toString();
    }

    private String statement() {
        return switch (dice.below(counters.size() < 2 ? 14 : 8)) {
            case 0, 1 -> dice.pick("a", "b") + dice.pick(" += ", " -= ", " = ") + expression() + ";";
            case 2, 3 -> store("out[base + " + offset() + "]");
            case 4 -> store(dice.pick("totals[own]", "same[base + " + offset() + "]"));
            case 5 -> "if (%s) { %s } else { %s }".formatted(condition(), statement(), statements(dice.below(2)));
            case 6 -> "if (%s) a += line[i - reach] + line[Math.min(i + reach, last)];"
                    .formatted(dice.pick("i - reach >= 0 && i + reach < n", "x >= reach && x < w - reach"));
            case 7 -> counters.isEmpty() ? record() : store("out[base + " + counters.get(counters.size() - 1) + "]");
            case 8 -> window();
            case 9, 10 -> rewrite();
            default -> loop();
        };
    }

    private String store(String place) {
        return place + dice.pick(" = ", " = ", " += ") + "(TYPE) " + expression() + ";";
    }

    /** Stores to neighbouring elements, which may come in any order and have other code between them. */
    private String record() {
        int size = Math.min(stride, dice.pick(List.of(2, 3, 4, 8, 16))), first = dice.below(stride - size + 1);
        boolean falls = dice.oneIn(3);
        StringBuilder text = new StringBuilder();
        for (int k = 0; k < size; k++) {
            text.append(store("out[base + " + (first + (falls ? size - 1 - k : k)) + "]")).append('\n');
            if (dice.oneIn(2 * size)) text.append("b += ").append(load()).append(";\n");
        }
        return text.toString();
    }

    /** Stores to neighbouring elements, among loads of the same elements. */
    private String rewrite() {
        int size = Math.min(stride, dice.pick(List.of(2, 2, 4, 4, 8, 16))), first = dice.below(stride - size + 1);
        List<String> steps = new ArrayList<>();
        for (int k = first; k < first + size; k++) {
            String loaded = dice.pick("out", "out", "same") + "[base + " + (dice.oneIn(4) ? first : k) + "]";
            steps.add(dice.below(steps.size() + 1), "out[base + " + k + "] = (TYPE) (a + " + k + ");");
            steps.add(dice.below(steps.size() + 1), "a += a + " + loaded + ";");
        }
        return String.join("\n", steps);
    }

    private String window() {
        return "for (int t = Math.max(0, i - reach); t <= Math.min(last, i + few); t++) a += line[t];";
    }

    private String loop() {
        String k = "k" + counters.size(), limit = dice.oneIn(counters.isEmpty() ? 3 : 2) ? "few" : "stride";
        String header = dice.pick("int K = 0; K < L; K++", "int K = 0; K < L; K++", "int K = L - 1; K >= 0; K--",
                "int K = 1; K < L; K += 2", "int K = 0; K != L; K++", "int K = flags[i]; K < L; K++");
        counters.add(k);
        String body = statements(1 + dice.below(3)) + (dice.oneIn(8) ? "if (" + condition() + ") break;\n" : "");
        counters.remove(k);
        String opening = dice.oneIn(4) ? "totals[own] = (TYPE) b;\n" : "";
        return opening + "for (" + header.replace("K", k).replace("L", limit) + ") {\n" + body + "}";
    }

    private String offset() {
        if (counters.isEmpty() || dice.oneIn(4)) return "" + dice.below(Math.min(stride, dice.oneIn(2) ? 4 : stride));
        return dice.pick("K", "K", "K", "stride - 1 - K", "Math.max(K - 1, 0)").replace("K", dice.pick(counters));
    }

    private String condition() {
        return dice.pick("a < b", "flags[i] == 0", "x == 0", "x < w - 1", "i > reach", "i + few < n", "few > 2",
                offset() + " == 1");
    }

    private String load() {
        return switch (dice.below(12)) {
            case 0, 1, 2 -> "in[base + " + offset() + "]";
            case 3 -> dice.pick("out", "same") + "[base + " + offset() + "]";
            case 4 -> "same[base + " + offset() + "]";
            case 5 -> "rows[" + dice.pick("i", "order[i]", "i / w") + "][" + offset() + "]";
            case 6 -> "shared[" + offset() + "]";
            case 7 -> "line[Math.min(Math.max(i + " + offset() + " - reach, 0), last)]";
            case 8 -> dice.pick("line[(i + O) % n]", "line[i + O < n ? i + O : 0]").replace("O", "(" + offset() + ")");
            case 9 -> "in[picks[i] * stride + " + offset() + "]";
            case 10 -> "totals[own]";
            default -> "line[i - x + Math.max(x - 1, 0)]";
        };
    }

    private String expression() {
        String left = dice.oneIn(3) ? "a" : load(), right = dice.oneIn(3) ? "b" : load();
        String division = type.isFloating() ? "Math.min(a, b < L ? (TYPE) (1 / 0.0) : R / 3)"
                : dice.pick("(WIDE) (L / divisor)", "(WIDE) (L % divisor)", "(L / (R | 1))", "(L % (few + 1))");
        return dice.pick("(L + R)", "(L * R)", "(L - R)", "Math.max(L, R)", "L", division)
                .replace("L", left).replace("R", right);
    }
}
