package dev.sunda.fuzz.writer;

import static dev.sunda.behaviour.harness.Primitive.BOOLEAN;
import static dev.sunda.behaviour.harness.Primitive.DOUBLE;
import static dev.sunda.behaviour.harness.Primitive.INT;
import static dev.sunda.behaviour.harness.Primitive.LONG;
import static dev.sunda.fuzz.writer.Shape.AFFINE;
import static dev.sunda.fuzz.writer.Shape.UNIFORM;
import static dev.sunda.fuzz.writer.Shape.VARYING;

import dev.sunda.behaviour.harness.Primitive;
import dev.sunda.fuzz.Dice;
import dev.sunda.fuzz.Inputs;
import dev.sunda.fuzz.writer.Scope.Helper;
import dev.sunda.fuzz.writer.Scope.Local;
import dev.sunda.fuzz.writer.Scope.Variable;
import java.util.ArrayList;
import java.util.List;

/**
 * Writes expressions of an exact type, each safe to use as an operand. Only {@link #failing} ones throw, and none
 * shows the sign or payload of a NaN.
 */
final class Expressions {
    private final Dice dice;
    private final Scope scope;
    final References references;

    Expressions(Dice dice, Scope scope) {
        this.dice = dice;
        this.scope = scope;
        references = new References(dice, scope, this);
    }

    String of(Primitive type, Shape shape, int depth) {
        if (depth == 0 || dice.oneIn(6)) return leaf(type, shape);
        if (type == BOOLEAN) return "(" + condition(shape, depth) + ")";
        if (type != INT && type != LONG && !type.isFloating()) return cast(type, of(INT, shape, depth));
        if (shape == AFFINE) return type == INT ? affine(depth - 1) : cast(type, of(INT, AFFINE, depth));
        int next = depth - 1;
        return switch (dice.below(10)) {
            case 0 -> conversion(type, shape, next);
            case 1 -> "(%s ? %s : %s)"
                    .formatted(condition(shape, next), of(type, within(shape), next), of(type, within(shape), next));
            case 2 -> libraryCall(type, shape, next);
            case 3 -> load(type, shape, next);
            case 4 -> helperCall(type, shape, next);
            default -> binary(type, shape, next);
        };
    }

    /** Without parentheses round it. It is true for some items or launches and false for others, as a rule. */
    String condition(Shape shape, int depth) {
        if (depth > 0 && dice.oneIn(4)) {
            return "(%s) %s (%s)".formatted(condition(shape, depth - 1),
                    dice.pick("&&", "||", "&&", "||", "^"), condition(within(shape), depth - 1));
        }
        if (shape == VARYING && references.oneIn(4)) return references.condition();
        String comparison = dice.pick("<", "<=", ">", ">=", "==", "!=");
        return switch (dice.below(6)) {
            case 0 -> dice.pick("", "!") + leaf(BOOLEAN, shape);
            case 1 -> {
                Primitive type = dice.numericType();
                int next = Math.max(depth - 1, 0);
                yield of(type, shape, next) + " " + comparison + " " + of(type, within(shape), next);
            }
            case 2 -> shape == UNIFORM
                    ? scope.use(Capture.SMALL) + " " + comparison + " " + dice.below(5)
                    : "i " + comparison + " " + dice.pick("5", "16", "40", scope.use(Capture.ITEMS) + " / 2");
            default -> small(shape) + " " + comparison + " " + (dice.oneIn(2) ? small(UNIFORM) : 1 + dice.below(2));
        };
    }

    /** An int from 0 to {@link Inputs#SMALL} less one. */
    String small(Shape shape) {
        List<Variable> counters = scope.variables.stream()
                .filter(variable -> variable.counter() && (shape != UNIFORM || variable.shape() == UNIFORM))
                .toList();
        if (!counters.isEmpty() && dice.oneIn(3)) return dice.pick(counters).name();
        if (shape == UNIFORM && dice.oneIn(2)) return scope.use(Capture.SMALL);
        if (shape == AFFINE) return "(i % " + (2 + dice.below(6)) + ")";
        return "(" + leaf(INT, shape) + " & " + dice.pick("1", "3", "3", "7") + ")";
    }

    /** An element that this item alone reads and writes. */
    String ownElement(Primitive type) {
        if (references.oneIn(2) && scope.classes.hasField(type)) return references.ownPlace(type);
        return switch (dice.below(type == INT ? 6 : 4)) {
            case 0, 1 -> scope.use(Capture.owned(type, 1)) + "[i]";
            case 2 -> scope.use(Capture.owned(type, 3)) + "[3 * i + " + dice.below(3) + "]";
            case 3 -> scope.use(Capture.owned(type, 3)) + "[3 * i + " + small(dice.shape()) + " % 3]";
            case 4 -> "%s[i / %2$s][i %% %2$s]".formatted(scope.use(Capture.OWN_GRID), scope.use(Capture.WIDTH));
            default -> "%1$s[i][%2$s %% %1$s[i].length]".formatted(scope.use(Capture.OWN_ROWS), small(dice.shape()));
        };
    }

    /** A read-only {@code int[]} of one element or more. */
    String reference() {
        if (references.oneIn(4)) return references.plain(Kind.SCRATCH);
        if (!scope.references.isEmpty() && dice.oneIn(3)) return dice.pick(scope.references);
        return switch (dice.below(4)) {
            case 0 -> scope.use(Capture.RAGGED) + dice.pick("[i]", "[0]");
            case 1 -> scope.use(Capture.GRID) + "[i / " + scope.use(Capture.WIDTH) + "]";
            default -> scope.use(Capture.table(INT));
        };
    }

    /** An int expression that throws for some items in some launches. */
    String failing() {
        if (references.oneIn(2)) return references.failing();
        return switch (dice.below(6)) {
            case 0 -> "(%s %s (i - %s))".formatted(leaf(INT, dice.shape()), dice.pick("/", "%"), victim());
            case 1 -> "%s[%s - 1 - i]".formatted(scope.use(Capture.table(INT)), victim());
            case 2 -> "%1$s[%1$s.length - %2$s + i]".formatted(scope.use(Capture.table(INT)), victim());
            case 3 -> scope.use(Capture.HOLES) + "[i][0]";
            case 4 -> "%s[i < %s ? 0 : %s]".formatted(reference(), victim(), leaf(INT, dice.shape()));
            default -> "(100 / " + small(dice.shape()) + ")";
        };
    }

    /** A call of {@code Math.exp} or one of its kin. Its result is a double, or is narrowed at once. */
    String transcendental() {
        String first = of(DOUBLE, dice.oneIn(6) ? UNIFORM : VARYING, 1), second = of(DOUBLE, dice.shape(), 0);
        // Most generated values are so large that they reach only the special cases.
        if (dice.oneIn(2)) first = "(mix(h, i) * " + dice.pick("0x1p-31", "0x1p-27", "0x1p-22") + ")";
        String call = dice.oneIn(4)
                ? "Math.%s(%s, %s)".formatted(dice.pick("pow", "pow", "atan2", "hypot"), first, second)
                : "Math.%s(%s)".formatted(dice.pick("exp", "exp", "log", "log", "sin", "cos", "tan", "log10", "tanh",
                        "cbrt", "asin", "acos", "atan", "sinh", "cosh", "expm1", "log1p"), first);
        return dice.oneIn(4) ? cast(Primitive.FLOAT, call) : call;
    }

    String call(Helper helper, int depth) {
        List<String> arguments = new ArrayList<>(List.of("i"));
        if (helper.recursive()) arguments.add(small(dice.shape()) + " % 4");
        arguments.add(arguments(helper, depth));
        for (Capture capture : helper.captures()) arguments.add(scope.use(capture));
        return helper.name() + "(" + String.join(", ", arguments) + ")";
    }

    /** Values for the parameters and the objects of {@code helper}. */
    String arguments(Helper helper, int depth) {
        List<String> arguments = new ArrayList<>();
        for (Variable parameter : helper.parameters()) {
            arguments.add(of(parameter.type(), dice.oneIn(4) ? dice.shape() : parameter.shape(), depth));
        }
        for (Local object : helper.objects()) arguments.add(references.of(object.kind()));
        return String.join(", ", arguments);
    }

    String victim() {
        return scope.use(Capture.VICTIM);
    }

    /** A shape for a second operand, which leaves the result with the shape of the first. */
    private Shape within(Shape shape) {
        return shape == UNIFORM ? UNIFORM : dice.shape();
    }

    private String leaf(Primitive type, Shape shape) {
        List<Variable> variables = scope.variables.stream()
                .filter(variable -> variable.shape() == shape && (variable.type() == BOOLEAN) == (type == BOOLEAN))
                .toList();
        if (!variables.isEmpty() && !dice.oneIn(3)) {
            Variable variable = dice.pick(variables);
            return variable.type() == type ? variable.name() : cast(type, variable.name());
        }
        if (shape == UNIFORM) {
            if (type != BOOLEAN && dice.oneIn(2)) return dice.literal(type);
            if (type != INT) return scope.use(Capture.value(type));
            return scope.use(dice.pick(List.of(Capture.value(INT), Capture.SMALL, Capture.WIDTH, Capture.ITEMS)));
        }
        if (shape == AFFINE && type != BOOLEAN) return type == INT ? "i" : cast(type, "i");
        if (references.oneIn(3) && scope.classes.hasField(type)) return references.read(type);
        return dice.oneIn(4) ? ownElement(type) : scope.use(Capture.table(type)) + "[i]";
    }

    private String affine(int depth) {
        String linear = of(INT, AFFINE, depth);
        return switch (dice.below(8)) {
            case 0 -> "(" + linear + " * " + of(INT, UNIFORM, depth) + ")";
            case 1 -> "(" + linear + " << " + dice.pick("1", "2", "28", "31") + ")";
            case 2 -> "(" + of(INT, UNIFORM, depth) + " - " + linear + ")";
            case 3 -> "(" + linear + dice.pick(" + ", " - ") + of(INT, AFFINE, depth) + ")";
            case 4 -> "(%s ? %s : %s)"
                    .formatted(condition(UNIFORM, 0), linear, of(INT, dice.oneIn(2) ? AFFINE : UNIFORM, depth));
            case 5 -> "(" + linear + " + " + dice.pick("2147483640", "120", "32760") + ")";
            default -> "(" + linear + " + " + of(INT, UNIFORM, depth) + ")";
        };
    }

    /** A varying result often comes from an affine operand, where a vectoriser must notice that linearity is lost. */
    private String firstOperand(Primitive type, Shape shape, int depth) {
        return of(type, shape == VARYING && dice.oneIn(3) ? AFFINE : shape, depth);
    }

    private String binary(Primitive type, Shape shape, int depth) {
        String operator = type.isFloating()
                ? dice.pick("+", "+", "-", "-", "*", "*", "/", "/", "%")
                : dice.pick("+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", ">>>");
        String left = firstOperand(type, shape, depth);
        boolean needsDivisor = !type.isFloating() && "/%".contains(operator);
        String right = needsDivisor ? divisor(type, within(shape), depth) : of(type, within(shape), depth);
        if (!needsDivisor && dice.oneIn(3)) return "(" + right + " " + operator + " " + left + ")";
        return "(" + left + " " + operator + " " + right + ")";
    }

    private String divisor(Primitive type, Shape shape, int depth) {
        return switch (dice.below(3)) {
            case 0 -> dice.pick("2", "3", "7", "16", "(-1)", "(-8)", "1000", "Integer.MIN_VALUE");
            case 1 -> scope.use(Capture.WIDTH);
            default -> "(" + of(type, shape, depth) + " | 1)";
        };
    }

    private String conversion(Primitive type, Shape shape, int depth) {
        Primitive from = dice.numericType();
        String operand = firstOperand(from, shape, depth);
        if (from != type) return cast(type, operand);
        return "(" + (type.isFloating() ? "-" : dice.pick("-", "~")) + operand + ")";
    }

    private String libraryCall(Primitive type, Shape shape, int depth) {
        String operand = firstOperand(type, shape, depth), box = type == INT ? "Integer" : "Long";
        if (dice.oneIn(2)) {
            return "Math.%s(%s, %s)".formatted(dice.pick("min", "max"), operand, of(type, within(shape), depth));
        }
        if (dice.oneIn(3)) return "Math.abs(" + operand + ")";
        if (type.isFloating()) {
            String call = "Math." + dice.pick("sqrt", "floor", "ceil", "rint") + "(" + operand + ")";
            return type == DOUBLE ? call : cast(type, call);
        }
        return switch (dice.below(3)) {
            case 0 -> "%s.rotateLeft(%s, %s)".formatted(box, operand, leaf(INT, within(shape)));
            case 1 -> cast(type, "%s.%s(%s)".formatted(box, dice.pick("bitCount", "numberOfLeadingZeros"), operand));
            default -> "Math.floorDiv(%s, %s)".formatted(operand, divisor(type, within(shape), depth));
        };
    }

    private String helperCall(Primitive type, Shape shape, int depth) {
        List<Helper> helpers = scope.helpers.stream()
                .filter(helper -> shape == VARYING || helper.shape() == shape)
                .toList();
        if (helpers.isEmpty()) return binary(type, shape, depth);
        Helper helper = dice.pick(helpers);
        String call = call(helper, Math.min(depth, 1));
        return helper.result() == type ? call : cast(type, call);
    }

    private String load(Primitive type, Shape shape, int depth) {
        if (type == INT && shape == VARYING && dice.oneIn(3)) {
            return "%1$s[%2$s %% %1$s.length]".formatted(reference(), small(dice.shape()));
        }
        Primitive element = type == INT && dice.oneIn(3) ? dice.numericType() : type;
        String index = shape == UNIFORM ? small(UNIFORM) : index(depth);
        String load = scope.use(Capture.table(element)) + "[" + index + "]";
        return element == type ? load : cast(type, load);
    }

    /** An index that varies, and is within a table of {@link Inputs}. */
    private String index(int depth) {
        String pattern = dice.pick("i + SMALL", "i + SMALL", "ITEMS - 1 - i", "2 * i + 1", "3 * i + SMALL", "i / WIDTH",
                "i % WIDTH", "SMALL * WIDTH + i % WIDTH", "i / WIDTH * WIDTH + SMALL", "(i + SMALL) % ITEMS",
                "Math.max(i - SMALL, 0)", "Math.min(i + SMALL, ITEMS - 1)", "i >> 1", "ANY & 63",
                "(byte) ANY + 128 >> 2", "Math.floorMod(ANY, ITEMS)");
        if (pattern.contains("ITEMS")) pattern = pattern.replace("ITEMS", scope.use(Capture.ITEMS));
        if (pattern.contains("WIDTH")) pattern = pattern.replace("WIDTH", scope.use(Capture.WIDTH));
        if (pattern.contains("SMALL")) pattern = pattern.replace("SMALL", small(dice.oneIn(3) ? VARYING : UNIFORM));
        return pattern.contains("ANY") ? pattern.replace("ANY", firstOperand(INT, VARYING, depth)) : pattern;
    }

    private static String cast(Primitive type, String operand) {
        return "((" + type + ") " + operand + ")";
    }
}
