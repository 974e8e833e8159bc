package dev.sunda.heap;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.filled;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.ChildJvm;
import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.MemoryLoader;
import dev.sunda.behaviour.harness.Oracle;
import dev.sunda.behaviour.harness.Outputs;
import dev.sunda.behaviour.harness.Pairs;
import dev.sunda.behaviour.harness.Usage;
import dev.sunda.internal.auto.Routes;
import dev.sunda.internal.auto.Routes.Way;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntConsumer;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Classes that a kernel first meets in the middle of a launch, after it has run without them. */
@Tag("heap")
class LateClassesTest {
    private static final Device CPU = new Device("cpu");
    private static final int ITEMS = 3000;
    /** Lanes at the ends and in the middle of a vector, two neighbours, and the last item. */
    private static final int[] PLACES = {0, 31, 32, 1001, 1002, 2047, ITEMS - 1};

    abstract static class Shape {
        Shape inner;
        int uses;

        abstract int area(int scale);
    }

    static final class Square extends Shape {
        long side = -3;

        @Override
        int area(int scale) {
            return (int) side * scale + uses++;
        }
    }

    /** Its reference lies where a square has a number. */
    static final class Polygon extends Shape {
        int[] corners = {1, 2, 3};

        @Override
        int area(int scale) {
            return corners[scale % 3]++ - uses--;
        }
    }

    private static Shape[] shapes(boolean hasRare) {
        Shape[] shapes = filled(new Shape[ITEMS], k -> new Square());
        for (int place : PLACES) shapes[place] = hasRare ? new Polygon() : new Square();
        return shapes;
    }

    /** The kernel has learnt the class after one launch that met it, and from then on all items stay on the device. */
    private static void assertLearns(Function<Shape[], Case> factory) {
        Oracle.check(CPU, () -> factory.apply(shapes(false)).needingRoom());
        Supplier<Case> rare = () -> factory.apply(shapes(true));
        Usage meeting = Oracle.check(CPU, () -> rare.get().handingBack(PLACES.length));
        assertTrue(meeting.kernels() + Oracle.check(CPU, rare).kernels() > 0, "the class was known already");
        assertEquals(0, Oracle.check(CPU, rare).kernels());
        InPlaceSuite.assertInPlace(rare.get().body());
    }

    @Test
    void beforeAnyStore() {
        assertLearns(shapes -> {
            int[] out = new int[ITEMS];
            return Case.of(ITEMS, i -> out[i] += shapes[i].area(i), out, shapes);
        });
    }

    @Test
    void afterStoresOfPrimitivesAndReferences() {
        assertLearns(shapes -> {
            Node[] nodes = Node.lists(ITEMS);
            return Case.of(ITEMS, i -> {
                Node made = new Node(nodes[i].value++, nodes[i].next);
                nodes[i].next = made;
                made.value += shapes[i].area(i) + nodes[i].next.next.value;
            }, nodes, shapes);
        });
    }

    @Test
    void inATypeTestAndInAnArrayStore() {
        assertLearns(shapes -> {
            int[] out = new int[ITEMS];
            Object[] kept = new Shape[ITEMS], things = shapes;
            return Case.of(ITEMS, i -> {
                out[i]++;
                kept[i] = things[i];
                if (!(things[i] instanceof Square)) out[i] += 10;
            }, out, kept);
        });
    }

    private static int total(Shape shape, int depth) {
        int before = shape.uses++;
        return (shape.inner == null ? shape.area(depth) : total(shape.inner, depth + 1)) * 3 + before + shape.uses;
    }

    private static Shape wrapped(Shape inner, int times) {
        if (times == 0) return inner;
        Shape outer = new Square();
        outer.inner = wrapped(inner, times - 1);
        return outer;
    }

    @Test
    void atTheBottomOfARecursion() {
        assertLearns(shapes -> {
            Shape[] nested = filled(new Shape[ITEMS], k -> wrapped(shapes[k], k % 7));
            int[] out = new int[ITEMS];
            return Case.of(ITEMS, i -> out[i] = total(nested[i], 0), out, nested);
        });
    }

    @Test
    void inAListThatEveryItemWalks() {
        for (boolean hasRare : new boolean[] {false, true, true}) {
            Oracle.check(CPU, () -> {
                List<Number> weights = List.of(1, 2, hasRare ? (Number) 2.5 : (Number) 3, 4);
                double[] out = new double[ITEMS];
                return Case.of(ITEMS, i -> {
                    for (int k = 0; k < weights.size(); k++) out[i] += weights.get(k).doubleValue() * i;
                }, out).handingBack(ITEMS);
            });
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"cpu", "auto"})
    void inAReductionWhoseTermsHaveEffects(String device) {
        for (boolean hasRare : new boolean[] {false, true, true}) {
            Shape[] looped = shapes(hasRare), launched = shapes(hasRare);
            float expected = Pairs.reduce(ITEMS, 0f, i -> 1f / (looped[i].area(i) | 1), Float::sum);
            Usage usage = Usage.of(CPU, () -> new Device(device).select(true, () -> assertEquals(expected,
                    Sunda.reduceFloat(ITEMS, 0, i -> 1f / (launched[i].area(i) | 1), Float::sum))));
            assertTrue(usage.items() >= ITEMS - PLACES.length, usage::toString);
            Outputs.assertEqual(List.of((Object) looped), List.of((Object) launched));
        }
    }

    @Test
    void inAReductionThatOnlyReads() {
        Number[] numbers = filled(new Number[100_000], k -> k);
        for (int launch = 0; launch < 4; launch++) {
            double expected = Pairs.reduce(numbers.length, 0.0, i -> numbers[i].doubleValue() / 7, Double::sum);
            CPU.select(true, () -> assertEquals(expected,
                    Sunda.reduceDouble(numbers.length, 0, i -> numbers[i].doubleValue() / 7, Double::sum)));
            numbers[70_001 + launch] = launch == 0 ? (Number) 0.5f : (Number) (1L << 40);
        }
    }

    @Test
    void onEachRouteOfAuto() {
        for (Way way : List.of(Way.CPU, Way.MOVING, Way.TRIAL)) {
            Class<?> fresh = MemoryLoader.freshCopy(LateClassesTest.class);
            long onDevice = 0;
            for (boolean hasRare : new boolean[] {false, true, true, true}) {
                Case looped = CaseSuite.call(Case.class, fresh, "counting", hasRare);
                Case launched = CaseSuite.call(Case.class, fresh, "counting", hasRare);
                IntStream.range(0, ITEMS).forEach(looped.body());
                Routes routes = Routes.of(ITEMS, launched.body());
                if (!hasRare) routes.compile();
                onDevice += Usage.of(CPU, () -> routes.run(way, 1)).items();
                Routes.awaitCompiler();
                Outputs.assertEqual(looped.outputs(), launched.outputs());
            }
            assertTrue(onDevice > 0 || way == Way.TRIAL, way::toString);
        }
    }

    private static Case counting(boolean hasRare) {
        Shape[] shapes = shapes(hasRare);
        int[] out = new int[ITEMS];
        return Case.of(ITEMS, i -> out[i] += out[i]++ + shapes[i].area(i), out, shapes);
    }

    /** It prints a digest of what its streams leave. */
    static final class Streams {
        public static void main(String[] arguments) {
            System.out.println("digest=" + digest());
            System.out.println("onDevice=" + Sunda.statistics().items("cpu"));
        }

        static int digest() {
            int digest = 0;
            for (boolean hasRare : new boolean[] {false, true, true}) {
                Shape[] shapes = shapes(hasRare);
                IntStream.range(0, ITEMS).parallel().forEach(i -> shapes[i].uses *= shapes[i].area(++shapes[i].uses));
                digest = mix(digest, IntStream.range(0, ITEMS).parallel().map(i -> shapes[i].area(i)).sum());
                for (Shape shape : shapes) digest = mix(digest, shape.uses);
            }
            return digest;
        }
    }

    @Test
    @Tag("slow")
    void underTheAgent(@TempDir Path scratch) throws Exception {
        ChildJvm child = ChildJvm.run(scratch, Streams.class, "-javaagent:" + ChildJvm.JAR, "-Dsunda.device=cpu",
                "-XX:TieredStopAtLevel=1");
        assertEquals("" + Streams.digest(), child.fact("digest"));
        assertTrue(Long.parseLong(child.fact("onDevice")) > 5 * ITEMS, child::toString);
    }

    /** Each copy of it is a class of its own. */
    public static final class Step implements IntUnaryOperator {
        private final int size;

        public Step(int size) {
            this.size = size;
        }

        @Override
        public int applyAsInt(int value) {
            return value + size;
        }
    }

    private static IntUnaryOperator stepOfANewClass(int size) throws ReflectiveOperationException {
        ClassLoader loader = MemoryLoader.freshCopy(LateClassesTest.class).getClassLoader();
        return (IntUnaryOperator) loader.loadClass(Step.class.getName()).getConstructor(int.class).newInstance(size);
    }

    /** The new classes lie between the elements that a sample takes. */
    @Test
    void theRecompilesHaveABound() throws ReflectiveOperationException {
        IntUnaryOperator[] steps = filled(new IntUnaryOperator[100_000], Step::new);
        int[] out = new int[steps.length];
        IntConsumer body = i -> out[i] = steps[i].applyAsInt(out[i]);
        int launches = 0;
        do {
            assertTrue(++launches < 20, "items still meet each new class");
            CPU.forEach(steps.length, body);
            steps[launches] = stepOfANewClass(launches);
        } while (CPU.usesInPlace(body));
        String text = CPU.explain(body);
        assertTrue(launches > 5 && text.contains("Objects: copied, because its items keep meeting new classes"), text);
        assertEquals(0, Usage.of(CPU, () -> CPU.forEach(steps.length, body)).handedBack());
        for (int k = 0; k < steps.length; k++) assertEquals((launches + 1) * k, out[k]);
    }
}
