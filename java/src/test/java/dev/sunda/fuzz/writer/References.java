package dev.sunda.fuzz.writer;

import static dev.sunda.behaviour.harness.Primitive.INT;
import static dev.sunda.fuzz.writer.Kind.ANY;
import static dev.sunda.fuzz.writer.Kind.FUNCTION;
import static dev.sunda.fuzz.writer.Kind.MAYBE;
import static dev.sunda.fuzz.writer.Kind.OBJECT;
import static dev.sunda.fuzz.writer.Kind.OWN;
import static dev.sunda.fuzz.writer.Kind.SCRATCH;

import dev.sunda.behaviour.harness.Primitive;
import dev.sunda.fuzz.Dice;
import dev.sunda.fuzz.writer.Scope.Local;
import java.util.List;

/** Writes the expressions that make, choose, test and read objects. Each has the static type of its {@link Kind}. */
final class References {
    private final Dice dice;
    private final Scope scope;
    private final Expressions expressions;

    References(Dice dice, Scope scope, Expressions expressions) {
        this.dice = dice;
        this.scope = scope;
        this.expressions = expressions;
    }

    /** Never true in a program without objects. */
    boolean oneIn(int odds) {
        return scope.classes != null && dice.oneIn(odds);
    }

    String of(Kind kind) {
        if (!dice.oneIn(3)) return single(kind);
        return "(%s ? %s : %s)".formatted(expressions.condition(dice.shape(), 0), single(kind), single(kind));
    }

    /** A variable if there is one. It holds no other expression, and evaluating it has no effect. */
    String plain(Kind kind) {
        List<Local> locals = scope.objects.stream().filter(local -> local.kind() == kind).toList();
        if (!locals.isEmpty() && !dice.oneIn(8)) return dice.pick(locals).name();
        return switch (kind) {
            case OWN -> dice.oneIn(2) ? scope.use(Capture.OWN_OBJECTS) + "[i]" : "new A(i, null)";
            case MAYBE -> plain(OWN) + ".next";
            case ANY -> dice.oneIn(2)
                    ? scope.use(Capture.SHARED_OBJECT)
                    : scope.use(Capture.SHARED_OBJECTS) + dice.pick("[i]", "[i >> 2]", "[3]");
            case SCRATCH -> scope.use(Capture.OWN_ROWS) + "[i]";
            case FUNCTION -> "((Op) " + plain(OWN) + ")";
            case OBJECT -> "((Object) " + plain(dice.oneIn(2) ? ANY : SCRATCH) + ")";
        };
    }

    private String single(Kind kind) {
        if (dice.oneIn(3)) return plain(kind);
        return switch (kind) {
            case OWN -> dice.oneIn(5) ? orElse(plain(MAYBE), plain(OWN)) : allocation();
            case MAYBE -> dice.oneIn(3) ? "((A) null)" : single(OWN);
            case ANY -> dice.oneIn(2) ? single(OWN) : orElse(plain(ANY) + ".next", plain(ANY));
            case SCRATCH -> switch (dice.below(4)) {
                case 0 -> "(new int[] {" + value() + ", " + value() + "})";
                case 1 -> "(new int[" + (1 + dice.below(5)) + "])";
                case 2 -> plain(SCRATCH) + ".clone()";
                default -> "(new int[1 + " + expressions.small(dice.shape()) + "])";
            };
            case FUNCTION -> "((Op) " + switch (dice.below(4)) {
                case 0 -> single(OWN);
                case 1 -> plain(ANY) + "::peek";
                case 2 -> plain(FUNCTION) + "::apply";
                default -> "v -> v * i + " + dice.below(9);
            } + ")";
            case OBJECT -> "((Object) " + single(dice.pick(List.of(ANY, MAYBE, SCRATCH))) + ")";
        };
    }

    private static String orElse(String nullable, String fallback) {
        return "(%1$s != null ? %1$s : %2$s)".formatted(nullable, fallback);
    }

    private String allocation() {
        String next = dice.oneIn(2) ? "null" : plain(dice.oneIn(2) ? OWN : MAYBE);
        String arguments = "(" + value() + ", " + next + ")";
        return dice.oneIn(2) ? "new A" + arguments : "((A) new " + dice.pick("B", "C") + arguments + ")";
    }

    String value() {
        return expressions.of(INT, dice.shape(), 0);
    }

    private String object() {
        return plain(dice.oneIn(3) ? ANY : OWN);
    }

    String condition() {
        return switch (dice.below(4)) {
            case 0 -> plain(MAYBE) + dice.pick(" == null", " != null");
            case 1 -> (dice.oneIn(3) ? plain(MAYBE) : object()) + " instanceof " + dice.pick("B", "C");
            case 2 -> dice.oneIn(3)
                    ? plain(SCRATCH) + " == " + plain(SCRATCH)
                    : plain(MAYBE) + dice.pick(" == ", " != ") + object();
            default -> object() + dice.pick(" == ", " != ") + object();
        };
    }

    String read(Primitive type) {
        if (type != INT || !dice.oneIn(3)) return object() + "." + Classes.field(type);
        return dice.oneIn(2)
                ? object() + ".peek(" + dice.pick("i", "3") + ")"
                : "(%1$s instanceof B ? ((B) %1$s).extra : 9)".formatted(object());
    }

    /** A field, or an element of a scratch array, that this item alone reads and writes. */
    String ownPlace(Primitive type) {
        if (type != INT || !dice.oneIn(3)) return plain(OWN) + "." + Classes.field(type);
        return dice.pick("#[0]", "#[i % #.length]", "#[#.length - 1]").replace("#", plain(SCRATCH));
    }

    /** An int expression that may throw, for the items from the victim on. */
    String failing() {
        String late = "i >= " + expressions.victim();
        return switch (dice.below(6)) {
            case 0 -> "(%s ? %s : %s).%s".formatted(late, plain(MAYBE), object(), dice.pick("intField", "peek(i)"));
            case 1 -> "((B) (%s ? %s : new B(i, null))).extra".formatted(late, object());
            case 2 -> "%s[%s ? %s : 0]".formatted(plain(SCRATCH), late, expressions.small(dice.shape()));
            case 3 -> "new int[%s ? %s - 1 : 1].length".formatted(late, expressions.small(dice.shape()));
            case 4 -> "((int[]) (%s ? %s : new int[1]))[0]".formatted(late, plain(OBJECT));
            default -> "((%s ? new B[1] : new A[1])[0] = %s).intField".formatted(late, object());
        };
    }
}
