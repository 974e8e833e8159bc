package dev.sunda;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.Samples;
import java.util.Collections;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class ExplainTest {
    private static final int ITEMS = 1000;

    private final float[] x = new float[ITEMS], out = new float[ITEMS];

    private static final class Particle {
        double position, speed;
    }

    private static final class Lazy {
        static final int VALUE = initialize();
    }

    private static boolean isLazyInitialized;

    private static int initialize() {
        isLazyInitialized = true;
        return 1;
    }

    private static String on(String device, boolean strict, Supplier<String> explain) {
        String[] text = new String[1];
        new Device(device).select(strict, () -> text[0] = explain.get());
        return text[0];
    }

    private static String onCpu(IntConsumer body) {
        return new Device("cpu").explain(body);
    }

    /** A pattern for a place so many lines below the caller's. */
    private static String below(int lines) {
        return "\\S+\\(ExplainTest.java:" + (new Throwable().getStackTrace()[1].getLineNumber() + lines) + "\\)";
    }

    /** Each pattern must match whole lines. */
    private static void assertLines(String text, String... patterns) {
        for (String pattern : patterns) {
            assertTrue(Pattern.compile("(?m)^" + pattern + "$").matcher(text).find(), () -> pattern + " in\n" + text);
        }
    }

    @Test
    void aPlainLoopHasLanesAndIndexChecksAlone() {
        String line = below(1);
        String text = onCpu(i -> out[i] = x[i] + 1);
        assertLines(text, "Lambda: dev.sunda.ExplainTest", "Runs on: cpu, because sunda.device names it",
                "Lanes: (8|16|32|64)", "Gathers: none", "Scatters: none",
                "Checks: 2\n  index at " + line + " .2 times.",
                "Handed back: none", "Copied from objects: 0 bytes",
                "A card would copy: 4000 bytes in and up to 4000 bytes out, for 1000 items");
        assertArrayEquals(new float[ITEMS], out, "no item has run");
    }

    @Test
    void listsGridsAndReductionsHaveFormsOfTheirOwn() {
        Particle[] particles = {new Particle(), new Particle()};
        float[] volume = new float[ITEMS];
        int[] where = new int[ITEMS];
        String line = below(2);
        List<Supplier<String>> forms = List.of(
                () -> Sunda.explainReduceDouble(ITEMS, i -> x[where[i]], Double::sum),
                () -> Sunda.explainReduceInt(ITEMS, i -> where[i]++, Integer::sum),
                () -> Sunda.explainReduceLong(ITEMS, i -> where[i], Math::max),
                () -> Sunda.explainReduceFloat(ITEMS, i -> x[i], Math::min),
                () -> Sunda.explain(10, 10, 10, (a, b, c) -> volume[(c * 10 + b) * 10 + a] = 1),
                () -> Sunda.explain(particles, each -> each.position++),
                () -> Sunda.explain(List.of(particles), each -> each.speed++));
        for (Supplier<String> form : forms) {
            assertLines(on("cpu", true, form), "Lambda: dev.sunda.ExplainTest", "Runs on: cpu, .*", "Lanes: .*");
        }
        assertLines(on("cpu", true, forms.get(0)), "Gathers: 1\n  at " + line);
        assertEquals(0, where[0] + volume[0] + particles[0].position + particles[0].speed, "no item has run");
    }

    @Test
    void aPlaceStartsWithTheLambdasLineAndHasAtMostThreeCalls() {
        String line = below(1);
        String text = onCpu(i -> out[i] = x[i] < 0 ? first(i) : 0);
        assertLines(text, ".* at " + line + ", in \\S+\\.third\\S+, in java.util.Collections\\S+");
    }

    private static final List<Integer> LOCKED = Collections.synchronizedList(List.of(1));

    private static int first(int index) {
        return second(index);
    }

    private static int second(int index) {
        return third(index);
    }

    private static int third(int index) {
        return LOCKED.get(index);
    }

    @Test
    void gathersAndScattersHaveTheirLinesAndAClampedIndexIsNeither() {
        int[] where = new int[ITEMS];
        String gather = below(3), scatter = below(4);
        String text = onCpu(i -> {
            float edge = x[Math.max(i - 1, 0)];
            float far = x[where[i]];
            out[where[i] / 2] = far + edge;
        });
        assertLines(text, "Gathers: 1\n  at " + gather, "Scatters: 1\n  at " + scatter);
    }

    @Test
    void whatIsHandedBackHasItsLine() {
        String line = below(2);
        String text = onCpu(i -> {
            if (x[i] < 0) System.out.println(x[i]);
            out[i] = 1;
        });
        assertLines(text, "Runs on: cpu.*", "Handed back: 1\n  .*println.* at " + line);
    }

    @Test
    void aRefusalNamesItsConstructAndLineInAnyMode() {
        String[] names = new String[ITEMS];
        String reason = ", because it uses the native method java.lang.System.nanoTime at " + below(1);
        IntConsumer body = i -> names[i] = "item " + System.nanoTime();
        assertLines(on("cpu", false, () -> Sunda.explain(body)), "Runs on: jvm" + reason);
        assertLines(on("auto", false, () -> Sunda.explain(body)), "Runs on: jvm" + reason);
        assertLines(on("auto", true, () -> Sunda.explain(body)), "Runs on: nowhere; in strict mode .*" + reason);
        assertLines(on("jvm", false, () -> Sunda.explain(body)), "Runs on: jvm.*", "cpu would refuse it" + reason);
    }

    @Test
    void objectsAndRowsAreUsedInPlace() {
        Particle[] particles = Samples.filled(new Particle[ITEMS], i -> new Particle());
        double[][] rows = new double[ITEMS][10];
        for (String text : List.of(onCpu(i -> particles[i].position++), onCpu(i -> rows[i][0]++))) {
            assertLines(text, "Objects: used in place, on the Java heap");
            assertFalse(text.contains("Copied"), text);
        }
        assertFalse(onCpu(i -> out[i] = 1).contains("Objects:"));
    }

    @Test
    void aCopyHasObjectsAndShortRowsButNotLongRows() {
        Particle[] particles = Samples.filled(new Particle[ITEMS], i -> new Particle());
        double[][] shortRows = new double[ITEMS][10], longRows = new double[ITEMS][1000];
        assertEquals((4 + 8 + 8) * ITEMS, copied(i -> particles[i].position += particles[i].speed), 100);
        assertEquals((16 + 80) * ITEMS, copied(i -> shortRows[i][0]++), 100);
        assertEquals(16 * ITEMS, copied(i -> longRows[i][0]++), 100);
    }

    private static double copied(IntConsumer body) {
        String text = new Device("cpu").copying().explain(body);
        assertLines(text, "Objects: copied, because -Dsunda.objects=copy is set.*");
        return Long.parseLong(text.replaceAll("(?s).*Copied from objects: (\\d+) .*", "$1"));
    }

    @Test
    void aCardCopiesOnlyWhatTheItemsTouch() {
        assertLines(on("cpu", true, () -> Sunda.explain(10, i -> out[i] = x[i] + x[i + 5])),
                "A card would copy: 60 bytes in and up to 40 bytes out, for 10 items");
    }

    @Test
    void aGridNamesOnlyTheUsersFrames() {
        String text = on("cpu", true, () -> Sunda.explain(100, 10, (column, row) -> out[row * 100 + column] = row));
        assertLines(text, "Lambda: dev.sunda.ExplainTest", "Scatters: none");
        assertFalse(text.contains("dev.sunda.internal") || text.contains("$$Lambda"), text);
    }

    @Test
    void noInitializerRuns() {
        assertLines(onCpu(i -> out[i] = x[i] > 0 ? Lazy.VALUE : 0),
                "  the class dev.sunda.ExplainTest.Lazy before it is initialised at .*");
        assertFalse(isLazyInitialized);
    }

    @Test
    void anAbsentDeviceIsExplainedAndNotThrown() {
        assertLines(on("ptx:99", true, () -> Sunda.explain(i -> out[i] = 1)),
                "Runs on: nowhere; .*, because the ptx device is not initialised: .*");
    }

    @Test
    void autoSaysWhatItHasMeasured() {
        IntConsumer body = i -> out[i] = i;
        assertLines(on("auto", false, () -> Sunda.explain(body)), "Runs on: jvm until .*cpu.*", "Lanes: .*");
        assertLines(on("auto", true, () -> Sunda.explain(ITEMS, body)), "Runs on: cpu at first, .*");
        new Device("auto").select(true, () -> {
            for (int launch = 0; launch < 100; launch++) {
                Sunda.forEach(ITEMS, body);
            }
        });
        assertLines(on("auto", true, () -> Sunda.explain(ITEMS, body)),
                "Runs on: cpu, because auto .*\n  an item of 512 to 1023: cpu [0-9.]+ ns .chosen.");
    }

    @Test
    void noItemsAndNoBodyAreSaidSo() {
        assertLines(Sunda.explain(0, i -> out[i] = 1), "Runs on: nowhere, because there are no items");
        assertThrows(NullPointerException.class, () -> Sunda.explain(null));
    }
}
