package dev.sunda.internal.math;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.fail;

import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.Javac;
import dev.sunda.behaviour.harness.MemoryLoader;
import dev.sunda.behaviour.harness.Usage;
import dev.sunda.internal.math.Binary.Pair;
import java.lang.reflect.Constructor;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.DoubleBinaryOperator;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/**
 * Under {@code -Dsunda.math=jvm} each function gives the running JVM's bits on the CPU, whole and cast to a float.
 * {@code sunda.test.arguments} is the number of arguments for each.
 */
@Tag("exact-maths")
class JvmBitsTest {
    private static final int ARGUMENTS = Integer.getInteger("sunda.test.arguments", 30_000);
    private static final int BATCH = 1 << 18;
    private static final Device CPU = new Device("cpu");
    private static final List<Pair> HARD = hardCases();

    /** A call of the variables x and y. */
    private record Call(String text, Function<SplittableRandom, Pair> arguments) {
        String className() {
            return "Call" + text.replaceAll("\\W+", "_");
        }

        /** A class that makes the call on the JVM, and in a launch over columns of arguments and results. */
        String source() {
            return """
                    public class %1$s implements java.util.function.Consumer<double[][]>,
                            java.util.function.DoubleBinaryOperator {
                        public double applyAsDouble(double x, double y) { return %2$s; }
                        public void accept(double[][] columns) {
                            double[] xs = columns[0], ys = columns[1], whole = columns[2], narrowed = columns[3];
                            dev.sunda.Sunda.forEach(xs.length, i -> {
                                double x = xs[i], y = ys[i];
                                whole[i] = %2$s;
                                narrowed[i] = (float) %2$s;
                            });
                        }
                    }
                    """.formatted(className(), text);
        }
    }

    @TestFactory
    Stream<DynamicTest> everyFunction() {
        List<Call> calls = new ArrayList<>();
        for (Unary function : Unary.values()) {
            Samples.Source source = function.arguments;
            calls.add(new Call(nameOf(function) + "(x)", random -> new Pair(source.applyAsDouble(random), 0)));
        }
        for (Binary function : Binary.values()) {
            calls.add(new Call(nameOf(function) + "(x, y)", function.arguments));
        }
        Samples.Source bases = Samples.signed(Samples.anyOf(Samples.POSITIVE, Samples.uniform(0, 10)));
        for (String call : List.of("Math.pow(x, 2)", "Math.pow(x, 0.5)", "Math.pow(x, 3)", "Math.pow(x, -5)",
                "Math.pow(x, 2.2)", "Math.pow(10, x)", "StrictMath.log(x)")) {
            calls.add(new Call(call, random -> new Pair(bases.applyAsDouble(random), 0)));
        }
        MemoryLoader loader = Javac.compile(calls.stream().collect(Collectors.toMap(Call::className, Call::source)));
        return calls.stream().map(call -> DynamicTest.dynamicTest(call.text(), () -> {
            Constructor<?> constructor = loader.load(call.className()).getConstructor();
            check(call, constructor.newInstance());
        }));
    }

    private static String nameOf(Enum<?> function) {
        return "Math." + function.name().toLowerCase(Locale.ROOT);
    }

    @SuppressWarnings("unchecked")
    private static void check(Call call, Object compiled) {
        DoubleBinaryOperator jvm = (DoubleBinaryOperator) compiled;
        SplittableRandom random = Samples.seeded();
        for (int done = 0; done < ARGUMENTS; done += BATCH) {
            int count = Math.min(BATCH, ARGUMENTS - done);
            double[][] columns = new double[4][count];
            for (int i = 0; i < count; i++) {
                Pair at = done + i < HARD.size() ? HARD.get(done + i) : call.arguments().apply(random);
                boolean isMoved = done + i >= HARD.size() && i % 8 == 0;
                columns[0][i] = isMoved ? towardsFloatMidpoint(jvm, at.first(), at.second()) : at.first();
                columns[1][i] = at.second();
            }
            Runnable launch = () -> ((Consumer<double[][]>) compiled).accept(columns);
            Usage usage = Usage.of(CPU, () -> Device.withProperty("sunda.math", "jvm", () -> CPU.select(true, launch)));
            assertEquals(count, usage.items());
            assertEquals(0, usage.handedBack());
            for (int i = 0; i < count; i++) {
                double x = columns[0][i], y = columns[1][i], expected = jvm.applyAsDouble(x, y);
                double whole = columns[2][i], narrowed = columns[3][i];
                if (Double.compare(expected, whole) != 0 || Double.compare((float) expected, narrowed) != 0) {
                    fail("x = %s and y = %s give %s, and %s as a float, where the JVM has %s"
                            .formatted(x, y, whole, narrowed, expected));
                }
            }
        }
    }

    private static List<Pair> hardCases() {
        List<Pair> cases = new ArrayList<>();
        for (double x : Samples.SPECIAL) {
            for (double y : Samples.SPECIAL) cases.add(new Pair(x, y));
        }
        Samples.closestToQuadrants().forEach(angle -> cases.add(new Pair(angle, 1)));
        // Where HotSpot's stub is 3.45 ulps from the truth.
        cases.add(new Pair(0.9999997581900959, -2656971813.993505));
        return cases;
    }

    /** One step of the secant method, to an argument whose result is hard to narrow. */
    private static double towardsFloatMidpoint(DoubleBinaryOperator function, double x, double y) {
        double result = function.applyAsDouble(x, y), step = x * 0x1p-26;
        double midpoint = (float) result + Math.copySign(Math.ulp((float) result) / 2.0, result - (float) result);
        double moved = x + step * (midpoint - result) / (function.applyAsDouble(x + step, y) - result);
        return Double.isFinite(moved) ? moved : x;
    }
}
