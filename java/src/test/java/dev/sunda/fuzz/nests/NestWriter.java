package dev.sunda.fuzz.nests;

import static dev.sunda.fuzz.nests.Counter.plus;

import dev.sunda.fuzz.Dice;
import dev.sunda.fuzz.nests.Operand.Getters;
import dev.sunda.fuzz.nests.Operand.Layout;
import dev.sunda.fuzz.nests.Operand.Place;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** Writes the body of an item: one to four loops deep, where the item is a row, a cell or a chunk of rows. */
final class NestWriter {
    private static final List<String> COUNTERS = List.of("j", "k", "l", "h"), SIZES = List.of("m", "p", "q", "n");

    final Operands operands;
    /** For each loop, its limit and those of the counters around it. */
    final List<List<String>> trips = new ArrayList<>();
    /** The number of items, as an expression in the sizes. */
    String items;
    private final Style style;
    private final Dice dice;
    private final Scope scope = new Scope();
    private final Arithmetic arithmetic;
    private int locals;

    NestWriter(Dice dice) {
        this.dice = dice;
        style = Style.of(dice);
        operands = new Operands(style, scope);
        arithmetic = new Arithmetic(style, scope, operands);
    }

    String body() {
        int depth = dice.pick(List.of(1, 1, 2, 2, 2, 2, 3, 3, 4));
        return switch (dice.below(6)) {
            case 0 -> chunk(depth - 1);
            case 1, 2 -> cell() + perItem(Math.max(1, depth - 1));
            default -> row() + perItem(depth);
        };
    }

    private String row() {
        scope.hasPivot = dice.oneIn(5);
        items = scope.hasPivot ? "Math.max(0, n - pivot - 1)" : "n";
        own(new Counter("i", scope.hasPivot ? 1 : 0, "n", null));
        String row = scope.hasPivot ? "pivot + 1 + item"
                : style.rarely(4) ? dice.pick("n - 1 - item", "order[item]") : "item";
        return "int i = " + row + ";\n";
    }

    private String cell() {
        items = "n * m";
        own(new Counter("i", "n"));
        own(new Counter("c", "m"));
        return dice.oneIn(6) ? "int i = item % n, c = item / n;\n"
                : "int i = item / m, c = " + dice.pick("item % m", "item % m", "item - i * m") + ";\n";
    }

    private String chunk(int depth) {
        items = "parts";
        own(new Counter("i", "n"));
        String header = dice.pick("int i = from; i < Math.min(n, from + chunk); i++",
                "int i = from, to = Math.min(n, (item + 1) * chunk); i < to; i++",
                "int i = item * n / parts; i < (item + 1) * n / parts; i++", "int i = item; i < n; i += parts");
        String rest = depth == 0 ? statements() : perItem(depth);
        if (header.contains("from") && !scope.outputs.isEmpty() && style.rarely(2)) {
            Place own = operands.placeIn(dice.pick(scope.outputs), false);
            Place last = new Place(own.operand(), own.subscripts().stream().map(it -> it.equals("i") ? "i - 1" : it)
                    .toList());
            rest += "if (i > from) " + arithmetic.store(own, "+", arithmetic.load(last)) + "\n";
        }
        trips.add(List.of("n"));
        return "int from = item * chunk;\nfor (" + header + ") {\n" + rest + "}\n";
    }

    private void own(Counter counter) {
        scope.owners.add(counter);
        scope.counters.add(counter);
    }

    private String perItem(int depth) {
        if (!style.rarely(5)) return nests(depth);
        Operand local = operands.newLocal();
        String length = local.axes().get(0).name;
        scope.outputs.add(local);
        String nests = nests(depth);
        scope.outputs.remove(local);
        return "%s local = new %s[%s];\n%s".formatted(local.javaType(), local.type(), length, nests)
                + scope.block(() -> {
                    Counter z = new Counter("z", local.axes().get(0).length());
                    scope.counters.add(z);
                    Operand copy = operands.newOutput(List.of(z));
                    List<String> subscripts = copy.axes().stream().map(axis -> {
                        axis.reach(scope.named(axis.usual).limit());
                        return axis.usual;
                    }).toList();
                    return "for (int z = 0; z < local.length; z++) " + arithmetic.store(new Place(copy, subscripts), "",
                            arithmetic.load(new Place(local, List.of("z")))) + "\n";
                });
    }

    private String nests(int depth) {
        StringBuilder text = new StringBuilder();
        for (int k = 0; k < 2 && dice.oneIn(scope.labels.isEmpty() ? 3 : 12); k++) text.append(valueFromALoop());
        text.append(nest(depth));
        return style.rarely(3) ? text + nest(1 + dice.below(depth)) : text.toString();
    }

    /** A value for the loops that follow, such as a row's mean. Some items may skip the loop that finds it. */
    private String valueFromALoop() {
        String declaration = declare(scope.sums, dice.oneIn(2) ? "1" : arithmetic.expression());
        String sum = scope.sums.get(scope.sums.size() - 1);
        String test = dice.oneIn(3) ? "if (" + dice.pick(arithmetic.condition(), "i == 1") + ") " : "";
        Supplier<String> body = dice.oneIn(4) ? () -> sum + " = " + sum + " / 2 + 3;\n" : () -> update(sum);
        String loop = scope.block(() -> loop(body, new ArrayList<>()));
        scope.sums.remove(sum);
        scope.values.add(sum);
        return declaration + test + "{\n" + loop + "}\n";
    }

    /** A loop, with what is set up before it and used after it. */
    private String nest(int depth) {
        return "{\n" + scope.block(() -> {
            StringBuilder text = new StringBuilder();
            if (dice.oneIn(3)) text.append(rowOfAnOperand());
            if (dice.oneIn(5)) text.append(declare(scope.values, arithmetic.expression()));
            if (style.rarely(5)) text.append(store());
            int outer = scope.sums.size();
            if (dice.oneIn(depth == 1 && outer == 0 ? 2 : 5)) {
                do text.append(declare(scope.sums, dice.oneIn(2) ? "0" : arithmetic.expression()));
                while (style.rarely(3) && scope.sums.size() < outer + 3);
            }
            List<String> own = new ArrayList<>(scope.sums.subList(outer, scope.sums.size()));
            text.append(loop(() -> depth == 1 ? statements()
                    : nests(depth - 1) + (style.rarely(4) ? statement() : ""), own));
            for (String sum : own) text.append(use(sum));
            return text.toString();
        }) + "}\n";
    }

    private String use(String sum) {
        String value = dice.oneIn(3) ? arithmetic.folded(sum) : sum;
        int outer = scope.sums.indexOf(sum) - 1;
        if (outer >= 0 && dice.oneIn(2)) return scope.sums.get(0) + " += " + value + ";\n";
        return arithmetic.store(operands.toStore(false), dice.oneIn(4) ? "+" : "", value) + "\n";
    }

    private String declare(List<String> kind, String value) {
        kind.add("x" + locals++);
        return style.wide() + " " + kind.get(kind.size() - 1) + " = " + value + ";\n";
    }

    /** Keeps a row in a local, through which later code may go. */
    private String rowOfAnOperand() {
        List<Operand> kind = dice.oneIn(2) ? scope.inputs : scope.outputs;
        if (style.layout() == Layout.NESTED && dice.oneIn(2)) {
            kind.add(operands.newTable(kind == scope.outputs, COUNTERS.get(scope.labels.size())));
        }
        List<Operand> tables = kind.stream()
                .filter(it -> it.layout() != Layout.FLAT && it.getters() == Getters.NONE && it.axes().size() > 1)
                .toList();
        if (tables.isEmpty()) return "";
        Operand table = dice.pick(tables);
        List<Axis> axes = table.axes();
        Operand row = new Operand(
                "row" + locals++, table.type(), table.layout(), Getters.NONE, axes.subList(1, axes.size()), null);
        String subscript = operands.subscript(axes.get(0), kind == scope.inputs);
        kind.add(row);
        return "%s %s = %s[%s];\n".formatted(row.javaType(), row.name(), table.name(), subscript);
    }

    /** @param used gets the counter's last value, if that is to be used after the loop */
    private String loop(Supplier<String> body, List<String> used) {
        int level = scope.labels.size();
        String v = COUNTERS.get(level), label = "loop" + locals++;
        String limit = dice.oneIn(6) ? dice.pick("2", "3", "3", "4", "5", "8", "16", "19")
                : dice.oneIn(4) ? dice.pick(SIZES) : SIZES.get((level + scope.owners.size() - 1) % SIZES.size());
        boolean outlives = style.rarely(8);
        String loop = scope.block(() -> {
            String header = header(v, limit);
            trips.add(scope.counters.stream().map(Counter::limit).toList());
            scope.labels.add(label);
            String first = style.rarely(10) ? jump() : "", rest = body.get(), last = style.rarely(10) ? jump() : "";
            return "for (" + (outlives ? "" : "int ") + header.replace("V", v) + ") {\n" + first + rest + last + "}\n";
        });
        if (loop.contains(label + ";")) loop = label + ": " + loop;
        if (!outlives) return loop;
        String text = "int " + v + ";\n" + loop + declare(scope.sums, arithmetic.widened(v));
        used.add(scope.sums.get(scope.sums.size() - 1));
        return text;
    }

    /** Brings the counter into scope. V stands for it in the result. */
    private String header(String v, String limit) {
        Counter outer = dice.pick(scope.counters);
        String u = outer.name();
        int start = 1 + dice.below(3);
        return switch (dice.oneIn(3) ? dice.below(7) : style.rarely(3) ? 7 + dice.below(8) : -1) {
            case 0, 1 -> counting(new Counter(v, start, limit, null), "V = " + start + "; V < " + limit + "; V++");
            case 2 -> counting(new Counter(v, 1, limit + " - 1", null), "V = 1; V < " + limit + " - 1; V++");
            case 3 -> {
                Counter counter = new Counter(v, 0, outer.limit(), outer);
                if (dice.oneIn(2)) scope.ready.add(operands.inJagged("triangle", outer, counter));
                yield counting(counter, "V = 0; V " + dice.pick("< ", "<= ") + u + "; V++");
            }
            case 4 -> counting(new Counter(v, outer.least(), outer.limit(), null),
                    "V = " + plus(u, dice.below(2)) + "; V < " + outer.limit() + "; V++");
            case 5 -> counting(new Counter(v, start - 1, limit, null),
                    "V = " + limit + " - 1; V >= " + (start - 1) + "; V--");
            case 6 -> {
                Counter counter = new Counter(v, limit);
                scope.ready.add(operands.inJagged(dice.pick("rectangle", "ragged"), outer, counter));
                String row = scope.ready.get(scope.ready.size() - 1).operand().name() + "[" + u + "]";
                yield counting(counter, "V = 0; V < " + row + ".length; V++");
            }
            case 7 -> counting(new Counter(v, limit), "V = %d; V < %s; V += %d".formatted(start - 1, limit, start + 1));
            case 8 -> counting(new Counter(v, limit), dice.pick("V = 0; V != L; V++", "V = 0; V <= L - 1; V++",
                    "V = L; V-- > 0; ", "V = shift; V < L; V += shift + 1").replace("L", limit));
            case 9 -> counting(new Counter(v, 0, limit, outer), "V = 0; V < " + limit + " && V <= " + u + "; V++");
            case 10 -> counting(new Counter(v, outer.limit()), "V = Math.max(0, %s - 2); V < Math.min(%s, %s + %d); V++"
                    .formatted(u, outer.limit(), u, start));
            case 11 -> counting(new Counter(v, limit), "V = 0; V < " + operands.index(outer, limit) + "; V++");
            case 12 -> counting(new Counter(v, limit),
                    "V = " + operands.index(outer, limit) + "; V < " + limit + "; V++");
            case 13 -> counting(new Counter(v, 0, outer.limit(), outer), "V = " + u + " - 1; V >= 0; V--");
            default -> counting(new Counter(v, limit), "V = 0; V < " + limit + "; V++");
        };
    }

    private String counting(Counter counter, String header) {
        scope.counters.add(counter);
        return header;
    }

    private String jump() {
        if (dice.oneIn(4)) return "if (" + operands.divisor() + " == 0) throw new IllegalStateException();\n";
        String jump = dice.pick("break", "continue", "continue", "break L", "continue L", "return");
        // Most jumps are seldom taken, or little of the nest would run.
        String rare = jump.equals("continue") ? "" : " && " + operands.divisor() + " % 8 == 0";
        return "if ((%s)%s) %s;\n".formatted(arithmetic.condition(), rare, jump.replace("L", dice.pick(scope.labels)));
    }

    /** The body of an innermost loop. */
    private String statements() {
        StringBuilder text = new StringBuilder();
        if (style.rarely(4)) text.append(declare(scope.values, arithmetic.expression()));
        if (style.rarely(5)) text.append(divergentLoop());
        if (scope.sums.isEmpty()) text.append(statement());
        for (String sum : List.copyOf(scope.sums)) text.append(perhapsGuarded(() -> update(sum)));
        for (int k = 0; k < 2 && style.rarely(3); k++) text.append(statement());
        return text.toString();
    }

    private String statement() {
        return perhapsGuarded(() -> !scope.sums.isEmpty() && dice.oneIn(4) ? update(dice.pick(scope.sums)) : store());
    }

    private String perhapsGuarded(Supplier<String> statement) {
        if (!style.rarely(3)) return statement.get();
        if (dice.oneIn(3)) {
            return scope.block(() -> {
                Counter old = scope.counters.remove(scope.counters.size() - 1);
                int least = old.least() + 1 + dice.below(2);
                scope.counters.add(new Counter(old.name(), least, old.limit(), old.atMost()));
                return "if (" + old.name() + " >= " + least + ") {\n" + statement.get() + "}\n";
            });
        }
        String text = "if (" + arithmetic.condition() + ") {\n" + scope.block(statement) + "}";
        return text + (dice.oneIn(3) ? " else {\n" + scope.block(statement) + "}\n" : "\n");
    }

    private String update(String sum) {
        if (!style.rarely(5)) return sum + " = " + arithmetic.folded(sum) + ";\n";
        if (dice.oneIn(2)) return sum + " = " + arithmetic.expression() + ";\n";
        String candidate = arithmetic.expression(), where = arithmetic.widened(scope.innermost().name());
        return "if (%1$s < %2$s) {\n%2$s = %1$s;\n%3$s\n}\n"
                .formatted(candidate, sum, arithmetic.store(operands.toStore(true), "", where));
    }

    private String store() {
        Counter counter = scope.innermost(), row = counter.atMost();
        if (row != null && scope.owners.equals(List.of(row)) && dice.oneIn(3)) {
            StringBuilder text = new StringBuilder(declare(scope.values, arithmetic.expression()));
            String value = scope.values.get(scope.values.size() - 1);
            for (Place place : operands.mirrored(row, counter)) text.append(arithmetic.store(place, "", value));
            return text + "\n";
        }
        int form = dice.below(8);
        Place place = operands.toStore(form < 3);
        return switch (form) {
            case 0, 1, 3 -> arithmetic.store(place, arithmetic.compoundOperator(), arithmetic.expression());
            case 2 -> arithmetic.store(place, "", arithmetic.folded(arithmetic.load(place)));
            case 4 -> arithmetic.store(place, "", arithmetic.folded(arithmetic.load(operands.near(place))));
            case 5 -> style.rarely(1)
                    ? arithmetic.store(operands.near(place), "", arithmetic.folded(arithmetic.load(place)))
                    : arithmetic.store(place, "", arithmetic.expression());
            default -> arithmetic.store(place, "", arithmetic.expression());
        } + "\n";
    }

    /** A loop whose length depends on the data, and whose results are used after it. */
    private String divergentLoop() {
        String steps = "steps" + locals++, start = arithmetic.expression();
        String text = "int " + steps + " = 0;\n" + declare(scope.values, start);
        String x = scope.values.get(scope.values.size() - 1);
        String goesOn = style.wide().isFloating() ? "Math.abs(" + x + ") < 9" : "(" + x + " & 3) != 0";
        String body = scope.block(() -> {
            if (dice.oneIn(3)) scope.counters.add(new Counter(steps, "6"));
            return "%1$s = %1$s * %1$s / 2 + %2$s;\n".formatted(x, arithmetic.expression())
                    + (dice.oneIn(5) ? store() : "");
        });
        return text + "while (%1$s < 6 && %2$s) {\n%3$s%1$s++;\n}\n".formatted(steps, goesOn, body)
                + declare(scope.values, "(" + x + " + " + steps + ")");
    }
}
