package dev.sunda.internal;

import static dev.sunda.behaviour.harness.Samples.bytes;
import static dev.sunda.behaviour.harness.Samples.ints;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.MemoryLoader;
import dev.sunda.behaviour.harness.Outputs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Nested reductions in tuned variants, of which the scalar one computes each block of terms in a vector. */
@Tag("one-jdk")
class PackedTreesTest {
    private static final int ITEMS = 3, MOST_VARIANTS = 16;

    private static float[] fractions(int length) {
        Random random = new Random(length);
        float[] values = new float[length];
        for (int i = 0; i < length; i++) values[i] = random.nextFloat() - 0.5f;
        return values;
    }

    static Case floats(int n) {
        float[] x = fractions(n + ITEMS), out = new float[ITEMS];
        return Case.of(ITEMS,
                i -> out[i] = Sunda.reduceFloat(n, 0, j -> Math.max(x[i + j], 0) * j, (a, b) -> a - b), out);
    }

    static Case doubles(int n) {
        float[] x = fractions(n);
        byte[] small = bytes(n + ITEMS);
        double[] out = new double[ITEMS];
        return Case.of(ITEMS, i -> out[i] =
                Sunda.reduceDouble(n, 0, j -> Math.sqrt(small[i + j] & 0xFF) + (int) (9 * x[j]), Double::sum), out);
    }

    static Case longs(int n) {
        int[] in = ints(n + ITEMS);
        long[] out = new long[ITEMS];
        return Case.of(ITEMS, i -> out[i] = Sunda.reduceLong(
                n, 0, j -> (long) (in[i + j] < j ? j : i) * (in[j] >> i) / 7, (a, b) -> a - b), out);
    }

    /** Each count gets another variant, so one of them is scalar. */
    @ParameterizedTest
    @CsvSource({"floats, 512, float", "floats, 128, float", "doubles, 256, double", "longs, 512, i64"})
    void theyKeepTheirOrder(String name, int bits, String type, @TempDir Path dump) throws IOException {
        Class<?> fresh = MemoryLoader.freshCopy(PackedTreesTest.class);
        for (int variant = 0; !hasPackedTree(dump, type); variant++) {
            assertTrue(variant < MOST_VARIANTS, "no variant had a packed tree");
            int n = 2 * 1024 + 17 * variant + 5;
            Case expected = CaseSuite.call(Case.class, fresh, name, n);
            Case actual = CaseSuite.call(Case.class, fresh, name, n);
            Device.JVM.forEach(ITEMS, expected.body());
            Device.withProperty("sunda.dump", dump.toString(),
                    () -> new CpuSetUp(bits, 0).run(() -> new Device("cpu").forEach(ITEMS, actual.body())));
            Outputs.assertEqual(expected.outputs(), actual.outputs());
        }
    }

    private static boolean hasPackedTree(Path dump, String type) throws IOException {
        try (Stream<Path> files = Files.list(dump)) {
            for (Path file : files.filter(each -> each.toString().endsWith(".ll")).toList()) {
                String[] variants = Files.readString(file).split("; The tuned ");
                if (Arrays.stream(variants).anyMatch(
                        text -> text.startsWith("Scalar") && text.contains("extractelement <16 x " + type))) {
                    return true;
                }
            }
        }
        return false;
    }
}
