package dev.sunda.fuzz;

import dev.sunda.behaviour.harness.Primitive;
import dev.sunda.fuzz.Scope.Helper;
import dev.sunda.fuzz.Scope.Local;
import dev.sunda.fuzz.Scope.Variable;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/**
 * A class with a method {@code static Case make(Inputs in)}, generated from a seed. Its lambda always ends, and no
 * item touches an element or a field that another writes.
 */
record Program(long seed, String name, Features features, String source) {
    /** Stands for a recursive helper's captures, which are known only when all of its body is written. */
    private static final String CAPTURES = "<captures>";

    static Program generate(long seed) {
        Dice dice = new Dice(seed);
        Features features = Features.draw(dice);
        Classes classes = features.objects() ? new Classes(dice) : null;
        List<Helper> helpers = new ArrayList<>();
        StringBuilder methods = new StringBuilder();
        for (int k = dice.below(3); k > 0; k--) {
            methods.append('\n').append(addHelper(dice, helpers, features, classes));
        }
        if (classes != null) methods.append('\n').append(classes.source());
        if (features.leaves()) methods.append("\nstatic synchronized int onJvm(int v) { return v + 1; }\n");

        Scope scope = new Scope(helpers, classes);
        String out = scope.use(Capture.OUT);
        int size = 8 + dice.below(14);
        String body = new Statements(dice, scope, features, () -> out + "[i] += h; return;").body(size);
        String declarations = scope.captures.stream()
                .map(capture -> capture.type() + " " + capture.name() + " = " + capture.initialiser() + ";")
                .collect(Collectors.joining("\n"));
        String outputs =
                scope.captures.stream().filter(Capture::written).map(Capture::name).collect(Collectors.joining(", "));

        String name = "Program" + Long.toUnsignedString(seed);
        return new Program(seed, name, features, """
                import static dev.sunda.behaviour.harness.Hash.mix;
                import dev.sunda.behaviour.harness.Case;
                class %s {
                    static Case make(dev.sunda.fuzz.Inputs in) {
                %s        return Case.of(in.items(), i -> {
                %s        }, new Object[] {%s});
                    }
                %s}
                """.formatted(name, declarations.indent(8), body.indent(12), outputs, methods.toString().indent(4)));
    }

    /** A helper is one expression, through which a shape can survive, or has control flow and stores of its own. */
    private static String addHelper(Dice dice, List<Helper> helpers, Features features, Classes classes) {
        Scope scope = new Scope(helpers, classes);
        for (int k = 1 + dice.below(3); k > 0; k--) scope.declare(dice.type(), dice.shape());
        for (int k = features.objects() ? dice.below(3) : 0; k > 0; k--) scope.declare(Kind.draw(dice));
        boolean simple = dice.oneIn(3), recursive = !simple && features.recurs();
        Helper helper = new Helper("helper" + helpers.size(), simple ? dice.numericType() : Primitive.INT,
                simple ? dice.shape() : Shape.VARYING, recursive, List.copyOf(scope.variables),
                List.copyOf(scope.objects), scope.captures);
        helpers.add(helper);

        Expressions expressions = new Expressions(dice, scope);
        Statements statements = new Statements(dice, scope, features, () -> "return h;");
        if (recursive) {
            statements.recurring(() -> "if (depth > 0) h = mix(h, %s(i, depth - 1, %s%s));"
                    .formatted(helper.name(), expressions.arguments(helper, 1), CAPTURES));
        }
        String body = simple
                ? "return " + expressions.of(helper.result(), helper.shape(), 2) + ";"
                : statements.body(3 + dice.below(4));
        String captures = scope.captures.stream().map(capture -> ", " + capture.name()).collect(Collectors.joining());
        return "%s {\n%s}\n".formatted(signature(helper), body.replace(CAPTURES, captures).indent(4));
    }

    private static String signature(Helper helper) {
        List<String> declared = new ArrayList<>(List.of("int i"));
        if (helper.recursive()) declared.add("int depth");
        for (Variable parameter : helper.parameters()) declared.add(parameter.type() + " " + parameter.name());
        for (Local object : helper.objects()) declared.add(object.kind().type + " " + object.name());
        for (Capture capture : helper.captures()) declared.add(capture.type() + " " + capture.name());
        return "static %s %s(%s)".formatted(helper.result(), helper.name(), String.join(", ", declared));
    }

    /** With line numbers, to match a failure's frames. */
    String listing() {
        StringBuilder listing = new StringBuilder();
        int number = 1;
        for (String line : source.split("\n")) listing.append("/*%3d*/ %s\n".formatted(number++, line));
        return listing.toString();
    }
}
