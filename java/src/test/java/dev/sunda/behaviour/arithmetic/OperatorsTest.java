package dev.sunda.behaviour.arithmetic;

import static dev.sunda.behaviour.harness.Primitive.BOOLEAN;
import static dev.sunda.behaviour.harness.Primitive.DOUBLE;
import static dev.sunda.behaviour.harness.Primitive.FLOAT;
import static dev.sunda.behaviour.harness.Primitive.INT;
import static dev.sunda.behaviour.harness.Primitive.LONG;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.Javac;
import dev.sunda.behaviour.harness.MemoryLoader;
import dev.sunda.behaviour.harness.Oracle;
import dev.sunda.behaviour.harness.Primitive;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/**
 * Every operator and conversion at edge values, for each way that an operand can depend on the item.
 * A failure's "output k" is the k-th of the expressions that it lists.
 */
@Tag("behaviour")
@Tag("every-device")
@Tag("one-jdk")
class OperatorsTest {
    private enum Operand { CONSTANT, CAPTURED, LINEAR, LOADED }

    @TestFactory
    Stream<DynamicTest> binaryOperators() {
        List<Kernel> kernels = new ArrayList<>();
        for (Primitive type : List.of(INT, LONG, FLOAT, DOUBLE)) {
            for (Operand x : Operand.values()) {
                for (Operand y : Operand.values()) {
                    int parts = x == Operand.CONSTANT && y == Operand.CONSTANT ? 7 : 1;
                    for (int part = 0; part < parts; part++) {
                        kernels.add(new Kernel(type, x, y, part, binaryExpressions(type)));
                    }
                }
            }
        }
        return testsOf(kernels);
    }

    @TestFactory
    Stream<DynamicTest> unaryOperatorsAndConversions() {
        List<Kernel> kernels = new ArrayList<>();
        for (Primitive type : Primitive.values()) {
            if (type == BOOLEAN) continue;
            for (Operand x : Operand.values()) kernels.add(new Kernel(type, x, null, 0, unaryExpressions(type)));
        }
        return testsOf(kernels);
    }

    private static List<String> binaryExpressions(Primitive type) {
        List<String> all = new ArrayList<>(List.of("x + y", "x - y", "x * y"));
        all.add("(x == y ? 1 : 0) | (x != y ? 2 : 0) | (x < y ? 4 : 0) | (x <= y ? 8 : 0) | (x > y ? 16 : 0)"
                + " | (x >= y ? 32 : 0)");
        if (type.isFloating()) {
            all.addAll(List.of("x / y", "x % y", "x * y + x", "(!(x < y) ? 1 : 0) | (!(x >= y) ? 2 : 0)"));
        } else {
            all.addAll(List.of("y == 0 ? 5 : x / y", "y == 0 ? 5 : x % y", "x & y", "x | y", "x ^ y"));
            all.addAll(List.of("x << y", "x >> y", "x >>> y"));
        }
        return all;
    }

    private static List<String> unaryExpressions(Primitive type) {
        List<String> all = new ArrayList<>(List.of("-x", type.isFloating() ? "0 - x" : "~x"));
        all.add("(x == 0 ? 1 : 0) | (x != 0 ? 2 : 0) | (x < 0 ? 4 : 0) | (x <= 0 ? 8 : 0) | (x > 0 ? 16 : 0)"
                + " | (x >= 0 ? 32 : 0)");
        for (Primitive target : Primitive.values()) {
            if (target != BOOLEAN && target != type) all.add("(" + target + ") x");
        }
        all.addAll(List.of("(" + type + ") (float) x", "(" + type + ") (int) x"));
        return all;
    }

    private static Stream<DynamicTest> testsOf(List<Kernel> kernels) {
        MemoryLoader loader = Javac.compile(kernels.stream().collect(Collectors.toMap(Kernel::name, Kernel::source)));
        return kernels.stream().flatMap(kernel -> CaseSuite.onEveryDevice(
                kernel.name(), device -> kernel.check(device, loader.load(kernel.name()))));
    }

    /**
     * Evaluates expressions in {@code x} and {@code y}. A kernel of unary expressions has no {@code y}.
     *
     * @param part which edge value {@code x} is if both are constants, since all their pairs exceed a kernel's limit
     */
    private record Kernel(Primitive type, Operand x, Operand y, int part, List<String> expressions) {
        String name() {
            String name = type + "_" + x + (y == null ? "" : "_" + y) + (part == 0 ? "" : "_" + part);
            return name.toLowerCase(Locale.ROOT);
        }

        String source() {
            StringBuilder body = new StringBuilder();
            List<String> lefts = values(x, "p", "p - 3 + i", "xs[i]");
            for (String left : x == y ? List.of(lefts.get(part)) : lefts) {
                for (String right : values(y, "q", "q + 6 - 2 * i", "ys[i]")) {
                    body.append("x = %s; y = %s;\n".formatted(left, right));
                    body.append(forEachExpression("h# = Hash.mix(h#, @);\n"));
                }
            }
            return """
                    import dev.sunda.behaviour.harness.*;
                    class %1$s {
                        static Case make(int n, %2$s p, %2$s q, %2$s[] xs, %2$s[] ys) {
                            %3$s
                            return Case.of(n, i -> {
                                %2$s x, y;
                                %4$s %5$s %6$s
                            } %7$s);
                        }
                    }
                    """.formatted(name(), type, forEachExpression("int[] out# = new int[n];"),
                    forEachExpression("int h# = 0;"), body, forEachExpression("out#[i] = h#;"),
                    forEachExpression(", out#"));
        }

        private String forEachExpression(String template) {
            return IntStream.range(0, expressions.size())
                    .mapToObj(k -> template.replace("#", String.valueOf(k)).replace("@", expressions.get(k)))
                    .collect(Collectors.joining());
        }

        /** Constants pass through variables, which javac does not fold. Their number keeps a kernel within limits. */
        private List<String> values(Operand operand, String captured, String linear, String loaded) {
            if (operand == null) return List.of("0");
            int constants = y == null ? type.edges().size() : type.isFloating() ? 12 : 16;
            return switch (operand) {
                case CONSTANT -> type.edges().stream().limit(constants).map(type::literal).toList();
                case CAPTURED -> List.of(captured);
                case LINEAR -> List.of("(" + type + ") (" + linear + ")");
                case LOADED -> List.of(loaded);
            };
        }

        void check(Device device, Class<?> compiled) {
            int edges = type.edges().size();
            boolean allPairs = x == Operand.LOADED && y == Operand.LOADED;
            int items = allPairs ? edges * edges + 4000 : 67;
            Object xs = type.samples(items, 1), ys = type.samples(items, 2);
            for (int k = 0; k < (allPairs ? edges * edges : edges); k++) {
                Array.set(xs, k, type.edge(k));
                Array.set(ys, k, type.edge(allPairs ? k / edges : k));
            }
            for (Object p : captures(x)) {
                for (Object q : captures(y)) {
                    try {
                        Oracle.check(device, () -> CaseSuite.call(Case.class, compiled, "make", items, p, q, xs, ys));
                    } catch (AssertionError e) {
                        throw new AssertionError(
                                "%s, with p = %s and q = %s, in %s".formatted(e.getMessage(), p, q, expressions), e);
                    }
                }
            }
        }

        private List<Object> captures(Operand operand) {
            boolean used = operand == Operand.CAPTURED || operand == Operand.LINEAR;
            return used ? type.edges() : List.of(type.edge(0));
        }
    }
}
