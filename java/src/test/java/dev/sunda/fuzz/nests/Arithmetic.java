package dev.sunda.fuzz.nests;

import dev.sunda.behaviour.harness.Primitive;
import dev.sunda.fuzz.Dice;
import dev.sunda.fuzz.nests.Operand.Place;

/** Writes expressions of the program's wide type. Each is safe as the operand of any operator. */
final class Arithmetic {
    private final Style style;
    private final Dice dice;
    private final Scope scope;
    private final Operands operands;
    private final boolean isFloating;

    Arithmetic(Style style, Scope scope, Operands operands) {
        this.style = style;
        this.dice = style.dice();
        this.scope = scope;
        this.operands = operands;
        isFloating = style.wide().isFloating();
    }

    String expression() {
        return expression(dice.oneIn(3) ? 2 : 1);
    }

    /** The next value of a sum, a minimum or some other recurrence. */
    String folded(String old) {
        String form = !dice.oneIn(3) ? dice.pick("(A + B)", "(A + B)", "(A - B)", "(B + A)")
                : dice.oneIn(2) ? dice.pick("Math.min(A, B)", "Math.max(A, B)", "(B - A)", "(B > A ? B : A)")
                : isFloating ? dice.pick("Math.fma(B, C, A)", "(A / 2 + B)", "(A + B + C)")
                : dice.pick("(A ^ B)", "(A | B)", "(A * 31 + B)", "(A * (B | 1))", "(A + B + C)");
        return filled(form, old, 1);
    }

    String compoundOperator() {
        return isFloating || !dice.oneIn(4) ? dice.pick("+", "+", "-") : dice.pick("^", "|", "&", "*");
    }

    String condition() {
        Counter one = dice.pick(scope.counters), other = dice.pick(scope.counters);
        return switch (dice.below(7)) {
            case 0 -> one.name() + dice.pick(" < ", " != ", " >= ") + (one == other ? "shift" : other.name());
            case 1 -> dice.pick("(U + V) % 3 != 0", "(V & 1) == 0", "shift > 1")
                    .replace("U", one.name()).replace("V", other.name());
            case 2 -> leaf() + " > 0" + dice.pick(" && ", " || ") + leaf() + " < 1";
            default -> leaf() + dice.pick(" < ", " > ", " <= ", " != ") + (dice.oneIn(3) ? "0" : leaf());
        };
    }

    String load(Place place) {
        Primitive type = place.operand().type();
        if (type == Primitive.BOOLEAN) return widened("(" + place.load() + " ? 1 : 0)");
        if (type == Primitive.BYTE && dice.oneIn(2)) return widened("(" + place.load() + " & 0xff)");
        return type == style.wide() ? place.load() : widened(place.load());
    }

    /** @param operator that of a compound assignment, or nothing */
    String store(Place place, String operator, String value) {
        Primitive type = place.operand().type();
        if (type == Primitive.BOOLEAN) return place.store(operator.isEmpty() ? "" : "^", "(" + value + " > 0)");
        return place.store(type.isFloating() && operator.matches("[|&^]") ? "+" : operator, value);
    }

    String widened(String value) {
        return "((" + style.wide() + ") " + value + ")";
    }

    private String expression(int depth) {
        if (depth == 0 || dice.oneIn(6)) return leaf();
        String form = !style.rarely(2) ? dice.pick("(A * B)", "(A * B)", "(A * B)", "(A + B)", "(A - B)")
                : dice.oneIn(2) ? dice.pick("Math.min(A, B)", "Math.max(A, B)", "Math.abs(A - B)", "(-A)", "(? A : B)")
                : isFloating ? dice.pick("(A / B)", "Math.fma(A, B, C)", widened("Math.sqrt(Math.abs(A))"), "(A % B)",
                        widened("(int) (A * 9)"), widened("Math.floor(A)"), widened("((double) A * B)"))
                : dice.pick("(A ^ B)", "(A & B)", "(A << B)", "(A >> 3)", "(A >>> B)", "(A / (B | 1))", "(A % 7)",
                        "(A / D)", "(A % D)", widened("(byte) A"), widened("Long.bitCount(A)"),
                        widened("((long) A * B >> 9)"));
        return filled(form, expression(depth - 1), depth - 1);
    }

    /** A stands for {@code first}, B and C for new expressions, D for a divisor, and "(?" for a condition. */
    private String filled(String form, String first, int depth) {
        if (form.startsWith("(?")) return "(%s ? %s : %s)".formatted(condition(), first, expression(depth));
        String numbered = form.replaceAll("\\bA\\b", "#1").replaceAll("\\bB\\b", "#2").replaceAll("\\bC\\b", "#3")
                .replaceAll("\\bD\\b", "#4").replace("#1", first);
        if (numbered.contains("#2")) numbered = numbered.replace("#2", expression(depth));
        if (numbered.contains("#3")) numbered = numbered.replace("#3", leaf());
        return numbered.contains("#4") ? numbered.replace("#4", operands.divisor()) : numbered;
    }

    private String leaf() {
        if (!scope.values.isEmpty() && dice.oneIn(3)) return dice.pick(scope.values);
        if (!scope.sums.isEmpty() && style.rarely(10)) return dice.pick(scope.sums);
        if (dice.oneIn(12)) return widened(dice.pick("3", "shift", dice.pick(scope.counters).name()));
        return load(operands.toLoad());
    }
}
