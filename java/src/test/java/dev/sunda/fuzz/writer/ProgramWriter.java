package dev.sunda.fuzz.writer;

import dev.sunda.behaviour.harness.Primitive;
import dev.sunda.fuzz.Dice;
import dev.sunda.fuzz.Draws;
import dev.sunda.fuzz.Features;
import dev.sunda.fuzz.Features.Leaving;
import dev.sunda.fuzz.Program;
import dev.sunda.fuzz.Protocol;
import dev.sunda.fuzz.Purpose;
import dev.sunda.fuzz.writer.Scope.Helper;
import dev.sunda.fuzz.writer.Scope.Local;
import dev.sunda.fuzz.writer.Scope.Variable;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Writes one {@link Program}: its helpers, its lambda, and the call that takes the lambda. */
public final class ProgramWriter {
    /** Stands for a recursive helper's captures, which are known only when all of its body is written. */
    private static final String CAPTURES = "<captures>";

    private final long seed;
    private final Dice dice;
    private final Features features;
    private final Classes classes;
    private final List<Helper> helpers = new ArrayList<>();
    private final StringBuilder members = new StringBuilder();
    /** The statements with which the lambda begins, and those on each of its ways out. */
    private final List<String> opening = new ArrayList<>(), closing = new ArrayList<>();
    private final Scope scope;

    public ProgramWriter(long seed, Purpose purpose) {
        this.seed = seed;
        dice = new Dice(seed);
        features = Features.draw(dice, seed, purpose);
        classes = features.objects() ? new Classes(dice) : null;
        // The other forms compile their lambdas into several kernels each, so they are kept smaller.
        for (int k = dice.below(features.form() == Features.Form.LOOP ? 3 : 2); k > 0; k--) addHelper();
        if (classes != null) add(classes.source());
        if (features.fails() || features.catches()) add(Statements.THROWING_HELPERS);
        scope = new Scope(helpers, classes);
    }

    public Program program() {
        addFixedStatements();
        String call = switch (features.form()) {
            case LOOP -> loop();
            case REDUCTION -> reduction();
            case SCAN -> scan();
        };
        String declarations = scope.captures.stream()
                .map(capture -> capture.type() + " " + capture.name() + " = " + capture.initialiser() + ";")
                .collect(Collectors.joining("\n"));
        String name = "Program" + Long.toUnsignedString(seed);
        return new Program(seed, name, features, """
                import static dev.sunda.behaviour.harness.Hash.mix;
                import dev.sunda.behaviour.harness.Linger;
                import dev.sunda.fuzz.Call;
                import java.util.function.*;
                class %s {
                    static Call make(dev.sunda.fuzz.Inputs in) {
                %s%s    }
                %s}
                """.formatted(name, declarations.indent(8), call.indent(8), members.toString().indent(4)));
    }

    private void add(String member) {
        members.append('\n').append(member);
    }

    private void addFixedStatements() {
        if (features.synchronises()) opening.add(scope.use(Capture.protocol(dice.below(Protocol.KINDS))) + ".take(i);");
        if (features.draws()) {
            add(Draws.detour(dice));
            opening.add("double drawn = Math.random();");
            String detour = "if (drawn < " + scope.use(Capture.CHANCE) + ") drawn = detour(drawn);";
            (dice.oneIn(3) ? closing : opening).add(detour);
            if (features.stores()) closing.add(scope.use(Capture.DRAWS) + "[i] = drawn;");
        }
        if (features.big()) {
            CallTree tree = new CallTree(dice, scope, features);
            opening.add("h = mix(h, " + tree.call() + ");");
            add(tree.source());
        }
        if (features.leaving() != Leaving.NO_ITEM) add("static synchronized int onJvm(int v) { return v + 1; }\n");
        if (features.leaving() == Leaving.EVERY_ITEM) closing.add("h = onJvm(h);");
        if (features.leaving() == Leaving.TO_INITIALISE) {
            add("static class Late { static final int VALUE = onJvm(4); }\n");
            closing.add("h += Late.VALUE;");
        }
        if (features.stores()) closing.add(scope.use(Capture.OUT) + "[i] += h;");
        if (features.stores() && !features.draws() && dice.oneIn(3)) opening.add(scope.use(Capture.OUT) + "[i]++;");
    }

    private String body(int size, String exit) {
        String leave = String.join(" ", closing) + " " + exit;
        return new Statements(dice, scope, features, leave::strip).opening(opening).body(size).indent(4);
    }

    private String outputs() {
        return scope.captures.stream().filter(Capture::written).map(Capture::name)
                .collect(Collectors.joining(", ", "new Object[] {", "}"));
    }

    private String loop() {
        String body = body(features.big() ? 4 : 8 + dice.below(14), "return;");
        return "return Call.loop(in.items(), i -> {\n%s}, %s);".formatted(body, outputs());
    }

    private String reduction() {
        Primitive type = features.tallies() ? Primitive.LONG : dice.pick(Operators.TYPES);
        Operators operators = new Operators(dice, scope, type);
        String value = features.tallies() ? Draws.TALLY : operators.valueOfHash();
        String operator = features.tallies() ? "Long::sum" : operators.any();
        String identity = features.tallies() ? "0L" : operators.identity();
        String body = body(2 + dice.below(8), "return " + value + ";");
        return """
                %s map = i -> {
                %s};
                %s operator = %s;
                return Call.reduce%s(in.items(), %s, map, operator, %s);
                """.formatted(operators.mapType(), body, operators.type(), operator, operators.title, identity,
                        outputs());
    }

    /** The statements make an operator that is not associative, and whose result therefore shows the order. */
    private String scan() {
        Operators operators = new Operators(dice, scope, dice.pick(Operators.TYPES));
        if (dice.oneIn(2)) return operators.associativeScan();
        opening.add("h = mix(mix(h, left), right);");
        opening.add("int i = Math.floorMod(h, " + scope.use(Capture.ITEMS) + ");");
        String body = body(1 + dice.below(4), "return " + operators.valueOfHash() + ";");
        return operators.scan("(left, right) -> {\n" + body + "}");
    }

    /** A helper is one expression, through which a shape can survive, or has control flow and stores of its own. */
    private void addHelper() {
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
        add("%s {\n%s}\n".formatted(signature(helper), body.replace(CAPTURES, scope.captureArguments()).indent(4)));
    }

    private static String signature(Helper helper) {
        List<String> declared = new ArrayList<>(List.of("int i"));
        if (helper.recursive()) declared.add("int depth");
        for (Variable parameter : helper.parameters()) declared.add(parameter.type() + " " + parameter.name());
        for (Local object : helper.objects()) declared.add(object.kind().type + " " + object.name());
        for (Capture capture : helper.captures()) declared.add(capture.type() + " " + capture.name());
        return "static %s %s(%s)".formatted(helper.result(), helper.name(), String.join(", ", declared));
    }
}
