package dev.sunda.fuzz.writer;

import static dev.sunda.behaviour.harness.Primitive.BOOLEAN;
import static dev.sunda.behaviour.harness.Primitive.BYTE;
import static dev.sunda.behaviour.harness.Primitive.INT;
import static dev.sunda.behaviour.harness.Primitive.SHORT;
import static dev.sunda.fuzz.writer.Shape.AFFINE;
import static dev.sunda.fuzz.writer.Shape.UNIFORM;
import static dev.sunda.fuzz.writer.Shape.VARYING;

import dev.sunda.behaviour.harness.Primitive;
import dev.sunda.fuzz.Dice;
import dev.sunda.fuzz.Features;
import dev.sunda.fuzz.Inputs;
import dev.sunda.fuzz.Neighbour;
import dev.sunda.fuzz.writer.Scope.Local;
import dev.sunda.fuzz.writer.Scope.Variable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * Writes the statements of one method. Every variable is mixed into the hash {@code h} when its block ends, and now
 * and then on the way, and every way out of the method passes {@code h} on. Jumps are always conditional, so that
 * javac finds no statement unreachable.
 */
final class Statements {
    private static final int MAX_NESTING = 4, MAX_LOOP_NESTING = 3;
    private static final String LINGER = "h += Linger.at(i);";

    /** The methods that {@link #storeAndThrow} calls. */
    static final String THROWING_HELPERS = """
            static void note(int[] log, int i, int v) { log[i] = log[i] * 3 + v; }
            static void notes(int[] log, int i, int v) { for (int c = v & 3; c >= 0; c--) note(log, i, c); }
            static RuntimeException noted(int[] log, int i, int v) { note(log, i, v); return new RuntimeException(); }
            static void raise(int[] log, int i, int v) { notes(log, i, v); throw new IllegalArgumentException(); }
            """;

    private final Dice dice;
    private final Scope scope;
    private final Expressions expressions;
    private final ObjectStatements objectStatements;
    private final Features features;
    private final Supplier<String> leave;
    private final StringBuilder text = new StringBuilder();
    /** The break and continue statements that are legal here. */
    private final List<String> jumps = new ArrayList<>();
    private int budget, nesting, loopNesting, tryNesting;
    private Supplier<String> recursion;
    private int recursionsLeft;
    private List<String> opening = List.of();

    /** @param leave writes the statements that end the method */
    Statements(Dice dice, Scope scope, Features features, Supplier<String> leave) {
        this.dice = dice;
        this.scope = scope;
        this.expressions = new Expressions(dice, scope);
        this.objectStatements = new ObjectStatements(dice, scope, expressions);
        this.features = features;
        this.leave = leave;
    }

    /** Puts one or two of {@code call}'s statements in the body, outside its loops, which keeps the calls few. */
    Statements recurring(Supplier<String> call) {
        recursion = call;
        recursionsLeft = 1 + dice.below(2);
        return this;
    }

    /** Begins the body with these statements, which may use {@code h}. */
    Statements opening(List<String> statements) {
        opening = statements;
        return this;
    }

    /** Returns the body of the method, of about {@code size} statements. */
    String body(int size) {
        line("int h = 1;");
        opening.forEach(this::line);
        for (int k = 0; k < size / 5; k++) declaration();
        if (features.objects()) {
            for (int k = 0; k < size / 5; k++) line(objectStatements.declaration());
        }
        for (budget = size; budget > 0; ) statement();
        if (recursionsLeft > 0) line(recursion.get());
        if (features.lingers()) line(LINGER);
        if (features.maths() && !dice.oneIn(3)) line("h = mix(h, " + expressions.transcendental() + ");");
        if (features.shares() && !dice.oneIn(3)) storeBesideNeighbour();
        mixAll(scope.variables, scope.references);
        mixObjects(scope.objects);
        line(leave.get());
        return text.toString();
    }

    private void statement() {
        budget--;
        boolean mayNest = nesting < MAX_NESTING && budget > 0;
        if (recursionsLeft > 0 && loopNesting == 0 && dice.oneIn(3)) {
            recursionsLeft--;
            line(recursion.get());
        }
        if (features.lingers() && dice.oneIn(5)) line(LINGER);
        if (features.leaving() == Features.Leaving.ONE_ITEM && dice.oneIn(6)) line(objectStatements.handBack());
        if (mayNest && features.catches() && tryNesting < 2 && dice.oneIn(6)) {
            tryStatement();
        } else if (mayNest && dice.below(5) < 2) {
            switch (dice.below(10)) {
                case 0 -> switchStatement();
                case 1 -> labelledBlock();
                case 2, 3, 4, 5 -> ifStatement();
                default -> loop();
            }
        } else if (tryNesting > 0 ? dice.oneIn(4) : features.fails() && dice.oneIn(6)) {
            failure();
        } else if (!jumps.isEmpty() && dice.oneIn(3)) {
            jump();
        } else if (features.objects() && dice.below(5) < 3) {
            boolean isTable = features.tables() && dice.oneIn(3);
            line(isTable ? objectStatements.table(features.fails() || tryNesting > 0) : objectStatements.any());
        } else {
            switch (dice.below(12)) {
                case 0 -> declaration();
                case 1, 2 -> store();
                case 3 -> line("h = mix(h, " + expressions.of(dice.type(), dice.shape(), 2) + ");");
                case 4 -> reference();
                case 5 -> earlyReturnOrCall();
                default -> assignment();
            }
        }
    }

    private void failure() {
        if (features.stores() && dice.oneIn(2)) storeAndThrow();
        else if (features.objects() && dice.oneIn(3)) line(objectStatements.throwIf(condition()));
        else line("h = mix(h, " + expressions.failing() + ");");
    }

    /** A path that is sure to throw, with stores of its own and in its calls, which no item may be left without. */
    private void storeAndThrow() {
        String arguments = "(" + scope.use(Capture.LOG) + ", i, h)";
        if (dice.oneIn(2)) store();
        line("if (i >= %s && (%s)) {".formatted(expressions.victim(), condition()));
        nesting++;
        for (int k = dice.below(3); k > 0; k--) {
            if (dice.oneIn(2)) store();
            else line(dice.pick("note", "notes") + arguments + ";");
        }
        line(dice.pick("throw new IllegalStateException();", "throw new IllegalStateException(\"item \" + i);",
                "throw noted#;", "raise#;").replace("#", arguments));
        nesting--;
        line("}");
    }

    /** A handler may be for an exception that the block cannot throw. */
    private void tryStatement() {
        line("try {");
        tryNesting++;
        block();
        failure();
        block();
        tryNesting--;
        boolean hasHandler = !dice.oneIn(4);
        if (hasHandler) {
            String thrown = scope.freshName("e");
            if (features.objects() && dice.oneIn(2)) {
                line("} catch (Failure %1$s) { h += %1$s.code + %1$s.culprit.apply(1);".formatted(thrown));
            }
            String type = dice.pick("RuntimeException", "RuntimeException", "Exception", "ArithmeticException",
                    "IndexOutOfBoundsException | ClassCastException", "NullPointerException");
            line("} catch (%s %s) { h += %d;".formatted(type, thrown, 1 + dice.below(99)));
            block();
        }
        if (!hasHandler || dice.oneIn(3)) {
            line("} finally {");
            block();
        }
        line("}");
    }

    private void declaration() {
        Shape shape = dice.shape();
        Primitive type = shape == AFFINE && !dice.oneIn(4) ? INT : dice.type();
        String value = expressions.of(type, shape, 2);
        line(type + " " + scope.declare(type, shape).name() + " = " + value + ";");
    }

    private void assignment() {
        List<Variable> assignable = scope.variables.stream().filter(variable -> !variable.counter()).toList();
        if (assignable.isEmpty()) {
            declaration();
            return;
        }
        Variable target = dice.pick(assignable);
        if (dice.oneIn(3)) mixAll(List.of(target), List.of());
        Shape shape = dice.oneIn(6) ? dice.shape() : target.shape();
        if (target.type() != BOOLEAN && dice.oneIn(2)) {
            String step = expressions.of(target.type(), shape == AFFINE ? UNIFORM : shape, 1);
            line(target.name() + dice.pick(" += ", " += ", " -= ", " *= ") + step + ";");
        } else {
            line(target.name() + " = " + expressions.of(target.type(), shape, 2) + ";");
        }
    }

    /** Mostly an update, so that a store which is repeated, lost or reordered changes the result. */
    private void store() {
        if (!features.stores()) {
            assignment();
        } else if (features.shares() && dice.oneIn(3)) {
            storeBesideNeighbour();
        } else {
            Primitive type = dice.type();
            String operator = dice.oneIn(4) ? " = " : type == BOOLEAN ? " ^= " : " += ";
            line(expressions.ownElement(type) + operator + expressions.of(type, dice.shape(), 2) + ";");
        }
    }

    /** A store next to an element or a field that {@link Inputs} has lent to the {@link Neighbour}. */
    private void storeBesideNeighbour() {
        Primitive type = dice.oneIn(3) ? dice.pick(List.of(BYTE, SHORT)) : dice.pick(Operators.TYPES);
        String place = switch (dice.below(5)) {
            case 0 -> "if (i % 3 != 0) " + scope.use(Capture.lent(type, 1)) + "[i]";
            case 1 -> "%1$s[3 * i + 1] += i; %1$s[3 * i + 2]".formatted(scope.use(Capture.lent(type, 3)));
            case 2 -> scope.use(Capture.LENT_ROWS) + dice.pick("[i][1]", "[i][1 + (h & 1)]");
            default -> "if (i % 3 != 0) " + scope.use(Capture.CELLS) + "[i].ours";
        };
        line(place + " += h;");
    }

    private void reference() {
        String value = expressions.reference();
        if (dice.oneIn(2)) value = condition() + " ? " + value + " : " + expressions.reference();
        if (scope.references.isEmpty()) {
            scope.references.add(scope.freshName("r"));
            line("int[] " + scope.references.get(0) + " = " + value + ";");
        } else {
            line(dice.pick(scope.references) + " = " + value + ";");
        }
    }

    private void earlyReturnOrCall() {
        if (nesting > 0 && dice.oneIn(2)) line("if (" + rareCondition() + ") { " + leave.get() + " }");
        else if (scope.helpers.isEmpty()) store();
        else line("h = mix(h, " + expressions.call(dice.pick(scope.helpers), 1) + ");");
    }

    private void jump() {
        String jump = dice.oneIn(8) ? leave.get() : dice.pick(jumps);
        line("if (" + rareCondition() + ") { h += " + (1 + dice.below(99)) + "; " + jump + " }");
    }

    private String condition() {
        return expressions.condition(dice.shape(), 1);
    }

    /** False for most items, so that the code after a jump still runs. */
    private String rareCondition() {
        if (dice.oneIn(3)) return condition();
        return expressions.small(dice.shape()) + " == " + (dice.oneIn(2) ? expressions.small(UNIFORM) : dice.below(3));
    }

    private void ifStatement() {
        line("if (" + condition() + ") {");
        block();
        if (dice.oneIn(2)) {
            line("} else {");
            block();
        }
        line("}");
    }

    private void labelledBlock() {
        String label = scope.freshName("block");
        line(label + ": {");
        block("break " + label + ";");
        line("}");
    }

    private void switchStatement() {
        int spread = dice.oneIn(3) ? 1000 : 1, cases = 2 + dice.below(3), defaultAt = dice.below(cases + 1);
        line("switch (" + expressions.small(dice.shape()) + (spread == 1 ? "" : " * " + spread) + ") {");
        for (int k = 0; k < cases; k++) {
            line((k == defaultAt ? "default" : "case " + k * spread) + ": {");
            block("break;");
            line(dice.oneIn(3) ? "}" : "} break;");
        }
        line("}");
    }

    /** The counter is declared outside, so that its last value is live after the loop. */
    private void loop() {
        if (loopNesting == MAX_LOOP_NESTING) {
            ifStatement();
            return;
        }
        Shape shape = dice.shape();
        String counter = scope.freshName("c"), label = scope.freshName("loop");
        String limit = shape == UNIFORM && dice.oneIn(2) ? "" + (2 + dice.below(3)) : expressions.small(shape);
        String start = dice.oneIn(4) ? expressions.small(dice.shape()) : "0";
        // Each form keeps its counter small and not negative, whatever its limit does meanwhile.
        String[] form = dice.pick(List.of(
                new String[] {start, "for (; # < LIMIT; #++) {", "}"},
                new String[] {start, "for (; # < LIMIT && (GUARD); #++) {", "}"},
                new String[] {"LIMIT", "for (; # > 0; #--) {", "}"},
                new String[] {"LIMIT", "while (# > 0) { #--;", "}"},
                new String[] {"0", "do {", "} while (++# < LIMIT);"},
                new String[] {"0", "while (true) { h++; if (# >= LIMIT) break; #++;", "}"}));
        String header = form[1].contains("GUARD") ? form[1].replace("GUARD", condition()) : form[1];
        line("int " + counter + " = " + form[0].replace("LIMIT", limit) + ";");
        line(label + ": " + header.replace("#", counter).replace("LIMIT", limit));
        scope.variables.add(new Variable(counter, INT, dice.oneIn(4) ? VARYING : UNIFORM, true));
        loopNesting++;
        block("break " + label + ";", "continue " + label + ";");
        loopNesting--;
        line(form[2].replace("#", counter).replace("LIMIT", limit));
    }

    private void block(String... newJumps) {
        int variables = scope.variables.size(), references = scope.references.size(), outerJumps = jumps.size();
        int objects = scope.objects.size();
        jumps.addAll(List.of(newJumps));
        nesting++;
        int count = 1 + dice.below(4);
        do {
            statement();
        } while (--count > 0 && budget > 0);
        List<Variable> ownVariables = scope.variables.subList(variables, scope.variables.size());
        List<String> ownReferences = scope.references.subList(references, scope.references.size());
        mixAll(ownVariables, ownReferences);
        List<Local> ownObjects = scope.objects.subList(objects, scope.objects.size());
        mixObjects(ownObjects);
        ownObjects.clear();
        ownVariables.clear();
        ownReferences.clear();
        jumps.subList(outerJumps, jumps.size()).clear();
        nesting--;
    }

    private void mixAll(List<Variable> variables, List<String> references) {
        String hash = "h";
        for (Variable variable : variables) hash = "mix(" + hash + ", " + variable.name() + ")";
        for (String array : references) hash = "mix(%s, %2$s[%2$s.length - 1])".formatted(hash, array);
        if (!hash.equals("h")) line("h = " + hash + ";");
    }

    private void mixObjects(List<Local> objects) {
        for (Local object : objects) line("h = mix(h, " + object.kind().digest.replace("#", object.name()) + ");");
    }

    private void line(String code) {
        text.append("    ".repeat(nesting)).append(code).append('\n');
    }
}
