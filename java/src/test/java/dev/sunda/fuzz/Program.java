package dev.sunda.fuzz;

import dev.sunda.behaviour.harness.Primitive;
import dev.sunda.fuzz.Scope.Helper;
import dev.sunda.fuzz.Scope.Variable;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/**
 * A class with a method {@code static Case make(Inputs in)}, generated from a seed. Its lambda always ends, and no
 * item touches an element that another writes.
 */
record Program(long seed, String name, String source) {
    static Program generate(long seed) {
        Dice dice = new Dice(seed);
        boolean plantsFailures = dice.oneIn(4);
        List<Helper> helpers = new ArrayList<>();
        StringBuilder methods = new StringBuilder();
        for (int k = dice.below(3); k > 0; k--) methods.append('\n').append(addHelper(dice, helpers, plantsFailures));

        Scope scope = new Scope(helpers);
        String out = scope.use(Capture.OUT);
        int size = 8 + dice.below(14);
        String body = new Statements(dice, scope, plantsFailures, () -> out + "[i] += h; return;").body(size);
        String declarations = scope.captures.stream()
                .map(capture -> capture.type() + " " + capture.name() + " = " + capture.initialiser() + ";")
                .collect(Collectors.joining("\n"));
        String outputs =
                scope.captures.stream().filter(Capture::written).map(Capture::name).collect(Collectors.joining(", "));

        String name = "Program" + Long.toUnsignedString(seed);
        return new Program(seed, name, """
                import static dev.sunda.behaviour.harness.Hash.mix;
                import dev.sunda.behaviour.harness.Case;
                class %s {
                    static Case make(dev.sunda.fuzz.Inputs in) {
                %s        return Case.of(in.items(), i -> {
                %s        }, %s);
                    }
                %s}
                """.formatted(name, declarations.indent(8), body.indent(12), outputs, methods.toString().indent(4)));
    }

    /** A helper is one expression, through which a shape can survive, or has control flow and stores of its own. */
    private static String addHelper(Dice dice, List<Helper> helpers, boolean plantsFailures) {
        Scope scope = new Scope(helpers);
        for (int k = 1 + dice.below(3); k > 0; k--) scope.declare(dice.type(), dice.shape());
        List<Variable> parameters = List.copyOf(scope.variables);
        Expressions expressions = new Expressions(dice, scope);
        boolean simple = dice.oneIn(3);
        Primitive result = simple ? dice.numericType() : Primitive.INT;
        Shape shape = simple ? dice.shape() : Shape.VARYING;
        String body = simple
                ? "return " + expressions.of(result, shape, 2) + ";"
                : new Statements(dice, scope, plantsFailures, () -> "return h;").body(3 + dice.below(4));

        String name = "helper" + helpers.size();
        helpers.add(new Helper(name, result, shape, parameters, scope.captures));
        List<String> declared = new ArrayList<>(List.of("int i"));
        for (Variable parameter : parameters) declared.add(parameter.type() + " " + parameter.name());
        for (Capture capture : scope.captures) declared.add(capture.type() + " " + capture.name());
        return "static %s %s(%s) {\n%s}\n".formatted(result, name, String.join(", ", declared), body.indent(4));
    }

    /** With line numbers, to match a failure's frames. */
    String listing() {
        StringBuilder listing = new StringBuilder();
        int number = 1;
        for (String line : source.split("\n")) listing.append("/*%3d*/ %s\n".formatted(number++, line));
        return listing.toString();
    }
}
