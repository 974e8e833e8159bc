package dev.sunda.behaviour.language;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.filled;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.Javac;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/** Enums, and switches on enums, strings and patterns. */
@Tag("behaviour")
@Tag("every-device")
class SwitchesTest extends CaseSuite {
    private static final int N = 203;

    enum Planet {
        MERCURY(0.38), VENUS(0.9), EARTH(1), MARS(0.379);

        final double gravity;

        Planet(double gravity) {
            this.gravity = gravity;
        }
    }

    enum Operation {
        ADD {
            @Override
            int apply(int a, int b) {
                return a + b;
            }
        },
        MULTIPLY {
            @Override
            int apply(int a, int b) {
                return a * b;
            }
        },
        FIRST;

        int apply(int a, int b) {
            return a;
        }
    }

    private static Planet[] planets() {
        return filled(new Planet[N], k -> Planet.values()[k * k / 5 % 4]);
    }

    static Case enumsAreReadComparedAndStored() {
        Planet[] planets = planets(), next = new Planet[N];
        int[] out = new int[N];
        return Case.of(N, i -> {
            Planet planet = planets[i];
            next[i] = planet == Planet.MARS ? Planet.MERCURY : Planet.values()[planet.ordinal() + 1];
            out[i] = mix(mix(planet.name().length(), planet.gravity), planet.compareTo(Planet.EARTH));
        }, out, next);
    }

    static Case constantsWithBodies() {
        Operation[] program = {Operation.ADD, Operation.MULTIPLY, Operation.FIRST, Operation.ADD, Operation.MULTIPLY};
        int[] out = new int[N];
        return Case.of(N, i -> {
            for (int k = i % 5; k < program.length; k++) out[i] = program[k].apply(out[i], i);
            out[i] = (i % 2 == 0 ? Operation.ADD : Operation.FIRST).apply(out[i], 3);
        }, out);
    }

    static Case aSetOfConstantsWithBodies() {
        Set<Operation> chosen = EnumSet.of(Operation.ADD, Operation.FIRST);
        Operation[] all = Operation.values();
        boolean[] out = new boolean[N];
        return Case.of(N, i -> out[i] = chosen.contains(all[i % 3]), out);
    }

    private static Case switchesOn(Planet[] planets) {
        int[] out = new int[N];
        return Case.of(N, i -> {
            switch (planets[i]) {
                case MARS, VENUS -> out[i] += 10;
                case EARTH -> out[i] -= i;
                default -> { }
            }
            out[i] += switch (i % 3 == 0 ? Planet.VENUS : planets[i]) {
                case MERCURY -> 100;
                case VENUS -> 200;
                case EARTH, MARS -> 300;
            };
        }, out);
    }

    static Case switchOnAnEnum() {
        return switchesOn(planets());
    }

    static Case switchOnANullEnum() {
        Planet[] planets = planets();
        planets[88] = null;
        return switchesOn(planets).throwingIf(true);
    }

    /** "Aa", "BB" and "C#" have one hash. The words are copies whose hashes have not been computed yet. */
    private static Case switchesOnWords(int nullAt) {
        String[] vocabulary = {"Aa", "BB", "C#", "", "add", "\u03b1\u03b2", "caf\u00e9", "other", "\0"};
        String[] words = filled(new String[N], k -> k == nullAt ? null : new String(vocabulary[k % 9].toCharArray()));
        int[] out = new int[N];
        return Case.of(N, i -> out[i] = switch (words[i]) {
            case "Aa" -> 1;
            case "BB" -> 2;
            case "", "add" -> 3;
            case "\u03b1\u03b2" -> 4;
            case "caf\u00e9" -> 5;
            default -> -words[i].length();
        }, out);
    }

    static Case switchOnAString() {
        return switchesOnWords(-1);
    }

    static Case switchOnANullString() {
        return switchesOnWords(150).throwingIf(true);
    }

    @TestFactory
    Stream<DynamicTest> patterns() {
        assumeTrue(Runtime.version().feature() >= 21, "switches on patterns need JDK 21");
        return casesOf(Javac.compile(Map.of("Patterns", PATTERNS)).load("Patterns"), Device.inEachWay());
    }

    private static final String PATTERNS = """
            import static dev.sunda.behaviour.harness.Samples.filled;
            import dev.sunda.behaviour.harness.Case;

            class Patterns {
                static final int N = 203;

                sealed interface Shape {}
                record Circle(double radius) implements Shape {}
                record Box(int width, int height) implements Shape {}
                record Pair(Shape left, Shape right) implements Shape {}
                enum Mark implements Shape { DOT, DASH }

                static Shape shape(int k) {
                    return switch (k % 5) {
                        case 0 -> new Circle(k);
                        case 1, 2 -> new Box(k % 4, k % 3);
                        case 3 -> new Pair(k % 2 == 0 ? new Circle(1) : new Box(2, k), k % 3 == 0 ? null : Mark.DOT);
                        default -> k % 2 == 0 ? Mark.DOT : Mark.DASH;
                    };
                }

                static double measure(Shape shape) {
                    return switch (shape) {
                        case Circle c when c.radius() > 100 -> -1;
                        case Circle c -> c.radius();
                        case Box(int w, int h) when w == h -> w + 0.5;
                        case Box(int w, int h) -> w * h;
                        case Pair(Circle(double r), Mark m) -> r + m.ordinal();
                        case Pair(Box b, Shape any) -> any == null ? b.height() : -b.height();
                        case Pair p -> 1000;
                        case Mark.DOT -> 2000;
                        case Mark.DASH -> 3000;
                    };
                }

                private static Case measures(int nullAt) {
                    Shape[] shapes = filled(new Shape[N], k -> k == nullAt ? null : shape(k));
                    double[] out = new double[N];
                    return Case.of(N, i -> out[i] = measure(shapes[i]), out);
                }

                static Case recordPatternsAndGuards() {
                    return measures(-1);
                }

                static Case aNullWithoutItsCase() {
                    return measures(120).throwingIf(true);
                }

                static Case patternsOnTemporaries() {
                    double[] out = new double[N];
                    return Case.of(N, i -> out[i] = measure(shape(i)), out);
                }

                record Tagged(int tag, Object value) {}

                static Case patternsThatShareAPrimitiveComponent() {
                    Object[] values = {"text", new int[2], 0.5};
                    Tagged[] all = filled(new Tagged[N], k -> new Tagged(k, values[k % 3]));
                    int[] out = new int[N];
                    return Case.of(N, i -> out[i] = switch (all[i]) {
                        case Tagged(int tag, String text) -> tag + text.length();
                        case Tagged(int tag, int[] array) -> tag * array.length;
                        default -> -1;
                    }, out);
                }

                static Case patternsOnAnyObject() {
                    Object[] things = {1, 500, 2L, "", "text", new int[3], null, 2.5, Mark.DASH, new Object()};
                    int[] out = new int[N];
                    return Case.of(N, i -> out[i] = switch (things[i % 10]) {
                        case null -> -1;
                        case Integer v when v > i -> v;
                        case Number v -> v.intValue() * 2;
                        case String s when s.isEmpty() -> 7;
                        case CharSequence s -> s.length();
                        case int[] array -> array.length;
                        default -> 9;
                    }, out);
                }

                static Case constantsBesidePatterns() {
                    String[] words = {"a", "bb", "ccc", null};
                    int[] out = new int[N];
                    return Case.of(N, i -> {
                        out[i] = switch (words[i % 4]) {
                            case "a" -> 1;
                            case String s when s.length() == i % 3 -> 2;
                            case null, default -> 3;
                        };
                        out[i] += switch (Integer.valueOf(i)) {
                            case 5, 200 -> 10;
                            case Integer v when v % 2 == 0 -> 20;
                            default -> 30;
                        };
                        out[i] += switch (i % 3 == 0 ? Mark.DOT : Mark.DASH) {
                            case DOT -> 100;
                            case Mark m when i > 50 -> 200;
                            case Mark m -> 300;
                        };
                    }, out);
                }
            }
            """;
}
