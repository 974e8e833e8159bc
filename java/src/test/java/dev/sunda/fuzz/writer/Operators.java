package dev.sunda.fuzz.writer;

import static dev.sunda.behaviour.harness.Primitive.DOUBLE;
import static dev.sunda.behaviour.harness.Primitive.FLOAT;
import static dev.sunda.behaviour.harness.Primitive.INT;
import static dev.sunda.behaviour.harness.Primitive.LONG;

import dev.sunda.behaviour.harness.Primitive;
import dev.sunda.fuzz.Dice;
import java.util.List;

/** Writes the operators of reductions and scans of one type, and the calls of scans. None of them throws. */
public final class Operators {
    static final List<Primitive> TYPES = List.of(INT, LONG, FLOAT, DOUBLE);
    /** The call with which an operator leaves the device. */
    public static final String LEAVING = "Thread.yield();";

    private final Dice dice;
    private final Scope scope;
    private final Primitive type;
    /** The type as it is in the names of interfaces. */
    final String title;

    Operators(Dice dice, Scope scope, Primitive type) {
        this.dice = dice;
        this.scope = scope;
        this.type = type;
        title = type.name().charAt(0) + type.toString().substring(1);
    }

    String type() {
        return (type == FLOAT ? "dev.sunda." : "") + title + "BinaryOperator";
    }

    String mapType() {
        return type == INT ? "IntUnaryOperator" : (type == FLOAT ? "dev.sunda." : "") + "IntTo" + title + "Function";
    }

    String identity() {
        return type.isFloating() ? "(" + type + ") " + dice.pick("0", "-0.0", "0.1") : dice.literal(type);
    }

    /** It is finite, and of mixed magnitude, so that no NaN hides the other values and every sum rounds. */
    String valueOfHash() {
        return switch (type) {
            case INT -> "h";
            case LONG -> "h * 0x9e3779b97f4a7c15L";
            default -> "(%s) (mix(h, i) >> (i & 15)) / 1001".formatted(type);
        };
    }

    /** Most are not associative, so that any other order shows. */
    String any() {
        return dice.below(5) < 3 ? arithmetic() : "(left, right) -> " + unfoldable();
    }

    /** One that a kernel can apply across its lanes. */
    private String arithmetic() {
        if (dice.oneIn(3)) return dice.pick((type == INT ? "Integer" : title) + "::sum", "Math::min", "Math::max");
        return "(left, right) -> " + (type.isFloating()
                ? dice.pick("left - right", "left / 2 + right", "right + left", "Math.max(left, right) - left / 4",
                        "left > right ? left - right : right + left")
                : dice.pick("left ^ right", "left * 31 + right", "(left | 1) * (right | 1)", "left - right",
                        "(left >>> 3) + (right << 1)", "left < right ? right - left : left ^ right",
                        "left * (" + scope.use(Capture.value(type)) + " | 1) + right"));
    }

    /** One that reads memory, loops, allocates or may leave the device. */
    private String unfoldable() {
        return switch (dice.below(4)) {
            case 0 -> "left - right + (" + scope.use(Capture.table(INT)) + "[(int) right & 63] & 255)";
            case 1 -> "{ for (int c = (int) right & 3; c > 0; c--) left -= left / 4; return left + right; }";
            case 2 -> "{ var both = new %s[] {left, right}; return both[(int) left & 1] / 2 + left - right; }"
                    .formatted(type);
            default -> "{ if (((int) right & 255) == 77) " + LEAVING + " return left / 3 + right; }";
        };
    }

    /** A scan that must give what it gives on the jvm device, since its order depends on the length alone. */
    String scan(String operator) {
        return declarations(type.toString(), "in.scanned(" + type + "[].class)", type(), operator)
                + call("Of" + title + "s", "Call.onJvm(scan)");
    }

    /** A scan that must give what a plain loop gives. Most of the operators are not commutative. */
    String associativeScan() {
        if (dice.oneIn(4)) {
            String elements = "java.util.Arrays.stream(in.table(int[].class)).limit(in.items())"
                    + ".mapToObj(v -> new Line(v | 1, v >> 3)).toArray(Line[]::new)";
            String composed = "(left, right) -> new Line(left.slope * right.slope, left.at * right.slope + right.at)";
            return "record Line(long slope, long at) {}\n"
                    + declarations("Line", elements, "BinaryOperator<Line>", composed)
                    + call("OfObjects<>", plainLoop("apply"));
        }
        int shift = 1 + dice.below(30);
        String operator = "(left, right) -> " + (type.isFloating()
                ? dice.pick("right > 1 ? right : left", "right < left ? right : left")
                : dice.pick("left + right", "left + right + 2 * left * right", "(right & 7) == 0 ? right : left",
                        "(left ^ right) << # >>> # | Math.max(left >>> -#, right >>> -#) << -#",
                        "(right & 1) == 0 ? left + right : right").replace("#", "" + shift));
        return declarations(type.toString(), "in.scanned(" + type + "[].class)", type(), operator)
                + call("Of" + title + "s", plainLoop("applyAs" + title));
    }

    private static String plainLoop(String apply) {
        return "() -> { for (int e = from + 1; e < to; e++) array[e] = operator.%s(array[e - 1], array[e]); }"
                .formatted(apply);
    }

    private static String declarations(String element, String array, String operatorType, String operator) {
        return """
                %s[] array = %s;
                int from = in.margin(), to = array.length - in.margin();
                %s operator = %s;
                Runnable scan = () -> dev.sunda.Sunda.parallelPrefix(array, from, to, operator);
                """.formatted(element, array, operatorType, operator);
    }

    private static String call(String sequence, String reference) {
        return "return Call.scan(new dev.sunda.internal.reduce.Sequence.%s(array, operator),\n    from, to, scan, %s);"
                .formatted(sequence, reference);
    }
}
