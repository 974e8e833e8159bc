package dev.sunda.internal;

import static dev.sunda.behaviour.harness.Samples.bytes;
import static dev.sunda.behaviour.harness.Samples.filled;
import static dev.sunda.behaviour.harness.Samples.ints;
import static dev.sunda.behaviour.harness.Samples.shorts;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Collector;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.MemoryLoader;
import dev.sunda.behaviour.harness.Oracle;
import dev.sunda.behaviour.harness.Samples;
import java.nio.file.Path;
import java.util.Random;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Textbook loops, which must give the JVM's answer as nests: a fall back to other code fails them. */
@Tag("one-jdk")
class NestsTest {
    private static final Device CPU = new Device("cpu");
    /** Each gets a plan of its own, by chance. */
    private static final int[] SIZES = {67, 64, 33, 130, 17};

    @TestFactory
    Stream<DynamicTest> withAnyPlan() {
        return IntStream.of(512, 256).boxed().flatMap(bits -> {
            Class<?> fresh = MemoryLoader.freshCopy(NestsTest.class);
            return CaseSuite.factoriesOf(fresh).stream().map(factory -> DynamicTest.dynamicTest(
                    factory.getName() + " in " + bits + " bits", () -> checkAsNest(fresh, factory.getName(), bits)));
        });
    }

    private static void checkAsNest(Class<?> owner, String name, int bits) {
        long before = TunedShare.nestItems();
        new CpuSetUp(bits, 0).run(() -> IntStream.of(SIZES)
                .forEach(n -> Oracle.check(CPU, () -> CaseSuite.call(Case.class, owner, name, n))));
        assertTrue(TunedShare.nestItems() > before, "no item ran in a nest");
    }

    private static float[] fractions(int length) {
        Random random = new Random(length);
        float[] values = new float[length];
        for (int i = 0; i < length; i++) values[i] = random.nextFloat() - 0.5f;
        return values;
    }

    static Case productOfRows(int n) {
        float[][] a = filled(new float[n][], k -> fractions(n + k)), b = filled(new float[n][], k -> fractions(n + 1));
        float[][] c = new float[n][n];
        return Case.of(n, i -> {
            for (int j = 0; j < n; j++) {
                float sum = 0;
                for (int k = 0; k < n; k++) sum += a[i][k] * b[k][j];
                c[i][j] = sum;
            }
        }, (Object) c);
    }

    static Case rowsTimesAVector(int n) {
        float[] w = fractions(3 * n * n), x = fractions(n), out = new float[3 * n];
        return Case.of(out.length, i -> {
            float sum = 0;
            for (int k = 0; k < n; k++) sum += w[i * n + k] * x[k];
            out[i] = sum;
        }, out);
    }

    /** The rows are read only for the bounds, and must still be told from the array that is stored to. */
    static Case boundsFromRows(int n) {
        int[][] counts = filled(new int[n][], k -> new int[] {n % 40});
        int[] x = ints(40), out = new int[n];
        return Case.of(n, i -> {
            int sum = 0, count = counts[i][0];
            for (int k = 0; k < count; k++) sum += x[k] * i;
            out[i] = sum;
        }, out);
    }

    /** Each loop may take other lanes, and needs what those before it have found. */
    static Case normalisedRows(int n) {
        float[] a = fractions(n * n), out = new float[n * n];
        return Case.of(n, i -> {
            float first = a[i * n], mean = 0, variance = 0;
            for (int j = 0; j < n; j++) mean += a[i * n + j] / n;
            for (int j = 0; j < n; j++) variance += (a[i * n + j] - mean) * (a[i * n + j] - mean);
            for (int j = 0; j < n; j++) out[i * n + j] = (a[i * n + j] - mean) / variance + first;
        }, out);
    }

    /** The middle loop gives the same to the few items that run it. */
    static Case aLoopThatMostItemsSkip(int n) {
        float[] a = fractions(n * n), out = new float[n * n];
        return Case.of(n, i -> {
            float sum = 0, weight = 1;
            for (int j = 0; j < n; j++) sum += a[i * n + j];
            if (i == 1) for (int k = 0; k < n; k++) weight = weight * 0.9f + 0.5f;
            for (int j = 0; j < n; j++) out[i * n + j] = a[i * n + j] * weight / sum;
        }, out);
    }

    static Case dotsOfBytesAndShorts(int n) {
        byte[] w = bytes(4 * n * n), x = bytes(4 * n);
        short[] wide = shorts(4 * n);
        int[] out = new int[2 * n];
        return Case.of(n, i -> {
            int signed = 0, mixed = 0;
            for (int k = 0; k < x.length; k++) {
                signed += w[i * x.length + k] * x[k];
                mixed += (w[i * x.length + k] & 0xFF) * wide[k];
            }
            out[i] = signed;
            out[n + i] = mixed;
        }, out);
    }

    static Case quantisedBlocks(int n) {
        int blocks = n / 8;
        byte[] w = bytes(32 * blocks * n), x = bytes(32 * blocks);
        float[] scales = fractions(blocks * n), out = new float[n];
        return Case.of(n, i -> {
            float sum = 0;
            for (int b = 0; b < blocks; b++) {
                int dot = 0;
                for (int k = 0; k < 32; k++) dot += w[32 * (i * blocks + b) + k] * x[32 * b + k];
                sum += dot * scales[i * blocks + b];
            }
            out[i] = sum;
        }, out);
    }

    /** The last lanes read the very ends of their arrays. */
    static Case shortStrides(int n) {
        int[] pairs = ints(2 * n * n - 1), reversed = ints(n * n), out = new int[n * n];
        byte[] triples = bytes(3 * n * n - 2);
        short[] quads = shorts(4 * n * n - 3);
        return Case.of(n, i -> {
            for (int j = 0; j < n; j++) {
                int at = i * n + j;
                out[at] = pairs[2 * at] + 3 * triples[3 * at] + 5 * reversed[n * n - 1 - at];
                if (j % 3 != 1) out[at] -= quads[4 * at];
            }
        }, out);
    }

    static Case triangleThroughALocalArray(int n) {
        int[][] a = Samples.rows(n, k -> k + 1), b = Samples.rows(n, k -> n), c = new int[n][n];
        return Case.of(n, i -> {
            int[] sums = new int[n];
            for (int k = 0; k <= i; k++) {
                for (int j = 0; j < n; j++) sums[j] += a[i][k] * b[k][j];
            }
            for (int j = 0; j < n; j++) c[i][j] = Math.max(sums[j], 0);
        }, (Object) c).needingRoom();
    }

    @Test
    void aProductIsANestFromItsFirstLaunch() {
        Class<?> fresh = MemoryLoader.freshCopy(NestsTest.class);
        Case product = CaseSuite.call(Case.class, fresh, "productOfRows", 200);
        long before = TunedShare.nestItems();
        CPU.forEach(product.items(), product.body());
        assertEquals(product.items(), TunedShare.nestItems() - before);
        assertTrue(CPU.explain(product.body()).contains("\nNest: "), () -> CPU.explain(product.body()));
    }

    /** The program tests an index that has wrapped, whereas a nest computes addresses in longs. */
    private static Case wrappedIndices(int kind, int width, int offset) {
        int n = 256, length = 40, limit = n * length + 8;
        int[] out = new int[limit + length];
        IntConsumer[] bodies = {i -> {
            int at = i * width + offset;
            if (at >= 0 && at < limit) for (int j = 0; j < length; j++) out[at + j] = i;
        }, i -> {
            int at = (i ^ 1) * width + offset;
            if (at >= 0 && at < limit) for (int j = 0; j < length; j++) out[at + j] = i;
        }, i -> {
            for (int j = 1; j < length; j++) {
                int sign = j << 31;
                if (sign >= 0 && sign < 1) out[i * length + j + sign + sign] = i + offset + width;
            }
        }, i -> {
            for (int j = 0; j < length; j++) {
                int x = Integer.MAX_VALUE - 2 - offset + j, tens = x / 10;
                if (tens >= -214_748_364 && tens < -214_748_362) {
                    out[i * length + tens * 10 + Integer.MIN_VALUE + x % 10] = i + width;
                }
            }
        }};
        return Case.of(n, bodies[kind], out);
    }

    @ParameterizedTest
    @CsvSource({"0, 0", "0, 7", "1, 0", "1, 7", "2, 0", "3, 0", "3, 7"})
    void anIndexThatWrapsIsNotTakenForAnAddress(int kind, int offset) {
        Class<?> fresh = MemoryLoader.freshCopy(NestsTest.class);
        for (int width : new int[] {40, Integer.MIN_VALUE + 40}) {
            Runnable check = () ->
                    Oracle.check(CPU, () -> CaseSuite.call(Case.class, fresh, "wrappedIndices", kind, width, offset));
            check.run();
            new CpuSetUp(CpuSetUp.OWN_REGISTERS, 0).run(check);
        }
    }

    /** A dot instruction multiplies twice as many elements as a vector has lanes. */
    @Test
    void productsOfBytesUseDotInstructions(@TempDir Path dump) {
        Class<?> fresh = MemoryLoader.freshCopy(NestsTest.class);
        Device.withProperty("sunda.dump", dump.toString(), () -> CpuSetUp.imitating(256)
                .run(() -> Oracle.check(CPU, () -> CaseSuite.call(Case.class, fresh, "dotsOfBytesAndShorts", 200))));
        assertTrue(TunedKernelsTest.codeIn(dump).contains("mul <16 x i32>"));
    }

    private static IntConsumer churn(int[][] out) {
        int[][] terms = Samples.rows(40, k -> out[0].length);
        return i -> {
            for (int round = 0; round < 20_000; round++) {
                for (int k = 0; k < terms.length; k++) {
                    for (int j = 0; j < out[i].length; j++) out[i][j] = 31 * out[i][j] + terms[k][j] + i;
                }
            }
        };
    }

    /** Each item outlasts a slice, so its tables of rows must follow the collector. */
    @Test
    void rowsMoveInTheMiddleOfANest() {
        int[][] expected = new int[2][200];
        IntStream.range(0, expected.length).forEach(churn(expected));
        int collections = Collector.interrupt(6, expected.length, new Random(1), () -> {
            int[][] actual = new int[2][200];
            long before = TunedShare.nestItems();
            CPU.forEach(actual.length, churn(actual));
            assertArrayEquals(expected, actual);
            assertEquals(actual.length, TunedShare.nestItems() - before);
        });
        assertTrue(collections > 0, "no collection came while it ran");
    }
}
