package dev.sunda.fuzz.nests;

import static dev.sunda.fuzz.nests.Counter.enclosed;
import static dev.sunda.fuzz.nests.Counter.plus;

import dev.sunda.behaviour.harness.Primitive;
import dev.sunda.fuzz.Dice;
import dev.sunda.fuzz.nests.Operand.Getters;
import dev.sunda.fuzz.nests.Operand.Layout;
import dev.sunda.fuzz.nests.Operand.Place;
import java.util.ArrayList;
import java.util.List;

/** Chooses the places that a nest loads and stores, and makes up operands as it needs them. */
final class Operands {
    private static final int MOST_INPUTS = 7, MOST_OUTPUTS = 4, MOST_AXES = 3;

    /** Those that the lambda captures, in an order in which they can be declared. */
    final List<Operand> captured = new ArrayList<>();
    final List<Axis> axes = new ArrayList<>();
    private final Style style;
    private final Dice dice;
    private final Scope scope;

    Operands(Style style, Scope scope) {
        this.style = style;
        this.dice = style.dice();
        this.scope = scope;
    }

    Place toLoad() {
        if (!scope.ready.isEmpty() && dice.oneIn(2)) return dice.pick(scope.ready);
        if (!scope.outputs.isEmpty() && style.rarely(6)) return placeIn(orItsTwin(dice.pick(scope.outputs)), true);
        String innermost = scope.innermost().name();
        List<Operand> walked = scope.inputs.stream()
                .filter(input -> input.axes().stream().anyMatch(axis -> axis.usual.equals(innermost)))
                .toList();
        boolean hasRoom = scope.inputs.size() < MOST_INPUTS;
        if (walked.isEmpty() || hasRoom && (walked.size() < 2 ? !dice.oneIn(4) : dice.oneIn(3))) {
            return placeIn(newInput(), true);
        }
        return placeIn(dice.pick(dice.oneIn(5) ? scope.inputs : walked), true);
    }

    /** @param isRepeated whether the innermost loop should come back to it, as it does to a sum */
    Place toStore(boolean isRepeated) {
        List<Operand> locals = scope.outputs.stream().filter(output -> output.maker() == null).toList();
        if (!locals.isEmpty() && dice.oneIn(2)) return placeIn(dice.pick(locals), false);
        boolean isNew = scope.outputs.isEmpty() || scope.outputs.size() < MOST_OUTPUTS && !style.rarely(2);
        return placeIn(isNew ? newOutput(isRepeated) : orItsTwin(dice.pick(scope.outputs)), false);
    }

    /** A place near this one, in an operand that may be the same. It carries a value from one iteration to another. */
    Place near(Place place) {
        List<String> subscripts = new ArrayList<>(place.subscripts());
        int moved = dice.oneIn(2) ? subscripts.size() - 1 : dice.below(subscripts.size());
        Axis axis = place.operand().axes().get(moved);
        Counter counter = scope.named(axis.usual);
        if (!axis.isOwned && counter != null) subscripts.set(moved, shifted(axis, counter));
        return new Place(orItsTwin(place.operand()), subscripts);
    }

    /** An int that is zero only in a launch that is meant to fail. */
    String divisor() {
        return placeIn(add(Primitive.INT, layout(), "divisors(CLASS, ", someCounters(1 + dice.below(2))), true).load();
    }

    /** An int from 0 to below {@code limit}, but for a launch that is meant to fail. */
    String index(Counter counter, String limit) {
        Operand indices = add(Primitive.INT, Layout.FLAT, "indices(" + limit + ", ", List.of(counter));
        indices.axes().get(0).reach(counter.limit());
        return new Place(indices, List.of(counter.name())).load();
    }

    /** The element for these counters, in a matrix that no other subscripts suit. {@code shape} names its maker. */
    Place inJagged(String shape, Counter row, Counter column) {
        Operand jagged = new Operand("v" + captured.size(), style.type(), Layout.NESTED, Getters.NONE,
                List.of(newAxis(row, true), newAxis(column, true)), shape + "(CLASS, ");
        captured.add(jagged);
        return placeAt(jagged, row, column);
    }

    /** Two places that mirror each other in a square output. */
    List<Place> mirrored(Counter row, Counter column) {
        Operand square = add(style.type(), layout(), "values(CLASS, null, ", List.of(row, column));
        return List.of(placeAt(square, row, column), placeAt(square, column, row));
    }

    /** An array that the item allocates. */
    Operand newLocal() {
        Axis axis = newFreeAxis(dice.pick("j", "k"));
        return new Operand("local", style.type(), Layout.FLAT, Getters.NONE, List.of(axis), null);
    }

    /** An output with one element for each value of the owners and of these counters. */
    Operand newOutput(List<Counter> counters) {
        List<Counter> all = new ArrayList<>(scope.owners);
        all.addAll(counters);
        if (dice.oneIn(4)) all.add(all.remove(dice.below(all.size())));
        List<Axis> own = all.stream().map(counter -> newAxis(counter, scope.owners.contains(counter))).toList();
        return add(style.type(), layout(), own, "values(CLASS, null, ");
    }

    /** A matrix whose rows are for a loop that has yet to be written. */
    Operand newTable(boolean isOutput, String column) {
        List<Axis> own = new ArrayList<>();
        for (Counter row : isOutput ? scope.owners : List.of(scope.innermost())) {
            own.add(newAxis(row, isOutput));
            own.get(own.size() - 1).reach(row.limit());
        }
        own.add(newFreeAxis(column));
        return add(style.type(), Layout.NESTED, own, "values(CLASS, null, ");
    }

    Place placeIn(Operand operand, boolean isLoad) {
        return new Place(operand, operand.axes().stream().map(axis -> subscript(axis, isLoad)).toList());
    }

    String subscript(Axis axis, boolean isLoad) {
        Counter usual = scope.named(axis.usual);
        // No item owns the pivot's row.
        if (axis.isOwned && isLoad && scope.hasPivot && axis.usual.equals("i") && dice.oneIn(3)) {
            return reaching(axis, "pivot", "pivot + 1");
        }
        if (axis.isOwned) return reaching(axis, usual.name(), usual.limit());
        Counter counter = usual == null || style.rarely(12) ? dice.pick(scope.counters) : usual;
        String v = counter.name(), limit = counter.limit();
        if (isLoad && dice.oneIn(counter.least() > 0 ? 2 : 8)) return shifted(axis, counter);
        if (isLoad && counter.atMost() != null && dice.oneIn(4)) {
            Counter outer = counter.atMost();
            return dice.oneIn(2)
                    ? reaching(axis, outer.name() + " - " + v, outer.limit())
                    : reaching(axis, "U * (U + 1) / 2 + ".replace("U", outer.name()) + v,
                            "Data.triangular(" + outer.limit() + ")");
        }
        if (!style.rarely(isLoad ? 3 : 5)) return reaching(axis, v, limit);
        Counter other = dice.pick(scope.counters);
        int constant = dice.below(3);
        return switch (dice.below(11)) {
            case 0, 1, 2 -> reaching(axis, v + " + " + other.name(), limit + " + " + other.limit() + " - 1");
            case 3 -> reaching(axis, limit + " - 1 - " + v, limit);
            case 4 -> reaching(axis, plus("2 * " + v, constant), plus("2 * " + enclosed(limit), constant - 1));
            case 5 -> reaching(axis, "" + constant, "" + (constant + 1));
            case 6 -> reaching(axis, dice.pick("V / 2", "(V & ~1)", "Math.max(V - 1, 0)").replace("V", v), limit);
            case 7 -> reaching(axis, dice.pick("(V + 1) % (L)", "Math.min(V + 1, L - 1)")
                    .replace("V", v).replace("L", limit), limit);
            case 8 -> reaching(axis, index(counter, limit), limit);
            default -> shifted(axis, counter);
        };
    }

    private String shifted(Axis axis, Counter counter) {
        if (dice.oneIn(4)) return reaching(axis, counter.name() + " + shift", counter.limit() + " + shift");
        int distance = counter.least() > 0 && !dice.oneIn(3)
                ? -1 - dice.below(counter.least())
                : dice.pick(List.of(1, 1, 1, 2, 3, 4, 7, 8, 16, 17));
        return reaching(axis, plus(counter.name(), distance), plus(counter.limit(), distance));
    }

    private static String reaching(Axis axis, String subscript, String limit) {
        axis.reach(limit);
        return subscript;
    }

    private static Place placeAt(Operand matrix, Counter row, Counter column) {
        matrix.axes().get(0).reach(row.limit());
        matrix.axes().get(1).reach(column.limit());
        return new Place(matrix, List.of(row.name(), column.name()));
    }

    /** A twin has the same shape, and in some launches the same array or the same rows. */
    private Operand orItsTwin(Operand output) {
        if (!captured.contains(output) || !style.rarely(2)) return output;
        String maker = "values(CLASS, " + output.name() + ", ";
        return captured.stream().filter(other -> other.maker().equals(maker)).findAny()
                .orElseGet(() -> add(output.type(), output.layout(), output.axes(), maker));
    }

    private Operand newInput() {
        int rank = dice.pick(List.of(1, 2, 2, 2, 2, 3));
        Operand input = add(style.type(), layout(), "values(CLASS, null, ", someCounters(rank));
        scope.inputs.add(input);
        return input;
    }

    private Operand newOutput(boolean isRepeated) {
        List<Counter> loops = new ArrayList<>(scope.counters);
        loops.removeIf(scope::isOwner);
        if (isRepeated && !loops.isEmpty()) loops.remove(dice.oneIn(2) ? loops.size() - 1 : dice.below(loops.size()));
        while (loops.size() + scope.owners.size() > MOST_AXES) loops.remove(dice.below(loops.size()));
        Operand output = newOutput(loops);
        scope.outputs.add(output);
        return output;
    }

    /** Up to so many, mostly with the innermost among them. */
    private List<Counter> someCounters(int count) {
        List<Counter> left = new ArrayList<>(scope.counters), chosen = new ArrayList<>();
        if (!dice.oneIn(4)) chosen.add(left.remove(left.size() - 1));
        while (chosen.size() < count && !left.isEmpty()) {
            chosen.add(dice.oneIn(3) ? chosen.size() : 0, left.remove(dice.below(left.size())));
        }
        return chosen;
    }

    private Layout layout() {
        return dice.oneIn(4) ? dice.pick(List.of(Layout.FLAT, Layout.NESTED)) : style.layout();
    }

    private Operand add(Primitive type, Layout layout, String maker, List<Counter> counters) {
        return add(type, layout, counters.stream().map(counter -> newAxis(counter, false)).toList(), maker);
    }

    private Operand add(Primitive type, Layout layout, List<Axis> own, String maker) {
        boolean inCells = type == Primitive.DOUBLE && maker.contains("null") && own.size() < 3 && style.rarely(6);
        Getters getters = dice.oneIn(5) ? dice.pick(List.of(Getters.values())) : Getters.NONE;
        Operand operand =
                new Operand("v" + captured.size(), type, inCells ? Layout.CELLS : layout, getters, own, maker);
        captured.add(operand);
        return operand;
    }

    private Axis newFreeAxis(String usual) {
        return newAxis(new Counter(usual, null), false);
    }

    private Axis newAxis(Counter usual, boolean isOwned) {
        axes.add(new Axis("length" + axes.size(), usual.name(), isOwned));
        return axes.get(axes.size() - 1);
    }
}
