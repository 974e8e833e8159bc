package dev.sunda.fuzz.nests;

import dev.sunda.fuzz.Dice;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A generated loop nest, in a class with a method {@code static Case make(Data data)}. A second class does the same,
 * and also tells {@link Footprint} what each item touches.
 */
final class NestProgram {
    private static final List<String> SIZES = List.of("n", "m", "p", "q");
    /** Around the widths of vectors, of tiles of them, and of blocks for the caches. */
    private static final List<Integer> LENGTHS = List.of(1, 2, 3, 4, 5, 7, 8, 9, 13, 15, 16, 17, 24, 31, 32, 33, 47, 48,
            63, 64, 65, 67, 96, 100, 127, 128, 129, 150, 193, 256, 257, 300, 389, 515, 1030);
    private static final Pattern TERM = Pattern.compile("\\b([nmpq]|\\d+)\\b");

    final String name;
    private final String text;
    /** The lengths whose products are the loops' iterations and the operands' elements. */
    private final List<List<String>> products;

    NestProgram(long seed) {
        name = "Nest" + seed;
        NestWriter writer = new NestWriter(new Dice(seed));
        String body = writer.body();
        List<Operand> operands = writer.operands.captured;
        List<Axis> axes = writer.operands.axes;
        String whole = """
                import dev.sunda.behaviour.harness.*;
                import dev.sunda.fuzz.nests.*;
                class %s%s {
                %sstatic Case make(Data data) {
                int n = data.size("n"), m = data.size("m"), p = data.size("p"), q = data.size("q");
                int shift = data.size("shift"), pivot = data.size("pivot");
                int parts = data.size("parts"), chunk = (n + parts - 1) / parts;
                int[] order = Samples.permutation(n);
                %sdata.expect(%d);
                %sreturn Case.of(%s, item -> {
                %s});
                }
                }
                """.formatted(name, Operand.traced("Traced"),
                operands.stream().map(Operand::wrapper).collect(Collectors.joining()),
                axes.stream().filter(axis -> !axis.isSimple())
                        .map(axis -> "int " + axis.name + " = " + axis.length() + ";\n").collect(Collectors.joining()),
                operands.size(), operands.stream().map(Operand::declaration).collect(Collectors.joining()),
                writer.items, body);
        for (Axis axis : axes) {
            if (axis.isSimple()) whole = whole.replaceAll("\\b" + axis.name + "\\b", axis.length());
        }
        text = indented(whole);
        products = new ArrayList<>(writer.trips);
        for (Operand operand : operands) products.add(operand.axes().stream().map(Axis::length).toList());
    }

    String source() {
        return text.replaceAll(Operand.TRACED + ".*?" + Operand.END, "");
    }

    String tracedName() {
        return name + "Traced";
    }

    String tracedSource() {
        return text.replace(Operand.TRACED, "").replace(Operand.END, "");
    }

    boolean allocates() {
        return text.contains(" local = new ");
    }

    /**
     * Draws sizes with which no loop has many more iterations than {@code work}, and no operand more elements.
     * They are mostly {@code least} or more, if the work allows that.
     */
    Map<String, Integer> sizes(Dice dice, int work, int least) {
        Map<String, Integer> ranks = new HashMap<>(), sizes = new HashMap<>();
        for (String size : SIZES) ranks.put(size, LENGTHS.size() - 1 - dice.below(LENGTHS.size() / 2));
        for (int tries = 0; tries < 1000; tries++) {
            ranks.forEach((size, rank) -> sizes.put(size, LENGTHS.get(rank)));
            if (products.stream().allMatch(lengths -> estimate(lengths, sizes) <= work)) break;
            int floor = tries < 500 ? LENGTHS.indexOf(least) : 0;
            ranks.compute(dice.pick(SIZES), (size, rank) -> Math.max(floor, rank - dice.below(5)));
        }
        if (dice.oneIn(5)) sizes.put(dice.pick(SIZES), dice.below(3));
        sizes.put("shift", dice.pick(List.of(0, 1, 1, 2, 3, 5, 8, 16)));
        sizes.put("pivot", dice.below(1 + sizes.get("n") / 2));
        sizes.put("parts", dice.pick(List.of(1, 2, 3, 4, 7, 16, 37)));
        return sizes;
    }

    private static double estimate(List<String> lengths, Map<String, Integer> sizes) {
        double product = 1;
        for (String length : lengths) {
            int most = TERM.matcher(length).results().map(MatchResult::group)
                    .mapToInt(term -> sizes.containsKey(term) ? sizes.get(term) : Integer.parseInt(term))
                    .max().orElse(1);
            product *= length.contains("triangular") ? most * (most + 1) / 2 : most;
        }
        return product;
    }

    private static String indented(String text) {
        StringBuilder lines = new StringBuilder();
        int depth = 0;
        for (String line : text.split("\n")) {
            if (line.startsWith("}")) depth--;
            lines.append("  ".repeat(depth)).append(line).append('\n');
            if (line.endsWith("{")) depth++;
        }
        return lines.toString();
    }
}
