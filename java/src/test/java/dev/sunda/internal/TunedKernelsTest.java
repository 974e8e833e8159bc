package dev.sunda.internal;

import static dev.sunda.behaviour.arithmetic.Accumulations.products;
import static dev.sunda.behaviour.arithmetic.Accumulations.sums;
import static dev.sunda.behaviour.harness.Samples.filled;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.MemoryLoader;
import dev.sunda.behaviour.harness.Oracle;
import dev.sunda.fuzz.GeneratedProgramsTest;
import dev.sunda.fuzz.WalkPrograms;
import dev.sunda.fuzz.nests.GeneratedNestsTest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The variants that a kernel gets for the facts of its launches. {@link Tuning} gives them any other test. */
@Tag("fuzz-variants")
@Tag("one-jdk")
@Tag("slow")
class TunedKernelsTest {
    private static final List<String> SUITES = List.of(
            "language.LoopsTest", "launches.RowWalksTest", "launches.RowsAndColumnsTest", "data.NestedArraysTest",
            "language.ExceptionsTest", "language.ResumingTest");
    private static final int PROGRAMS = Integer.getInteger("sunda.fuzz.programs", 12);
    private static final long FIRST_SEED = Long.getLong("sunda.fuzz.seed", 1);
    private static final Device CPU = new Device("cpu");
    private static final CpuSetUp ALWAYS = new CpuSetUp(CpuSetUp.OWN_REGISTERS, 0);

    @TestFactory
    Stream<DynamicTest> behaviourAtItsLargestCount() {
        return new CpuSetUp(CpuSetUp.OWN_REGISTERS, 1000).around(CpuSetUp.freshCases(SUITES));
    }

    @TestFactory
    Stream<DynamicTest> generatedPrograms() {
        return new CpuSetUp(CpuSetUp.OWN_REGISTERS, 200)
                .around(GeneratedProgramsTest.programs(FIRST_SEED + 500, PROGRAMS / 3));
    }

    @TestFactory
    Stream<DynamicTest> generatedWalks() {
        return Stream.of(128, 256, 512).flatMap(bits -> new CpuSetUp(bits, 0)
                .around(WalkPrograms.programs(FIRST_SEED + bits * 10_000L, bits == 128 ? PROGRAMS / 3 : PROGRAMS)));
    }

    /** Nest256000007 is the one for 256 bits from seed 7. */
    @TestFactory
    Stream<DynamicTest> generatedNests() {
        long before = TunedShare.nestItems();
        Stream<DynamicTest> nests = Stream.of(512, 256, 128).flatMap(bits -> new CpuSetUp(bits, 0)
                .around(GeneratedNestsTest.nests(FIRST_SEED + bits * 1_000_000L, Math.max(1, PROGRAMS * bits / 512))));
        return Stream.concat(nests, Stream.of(DynamicTest.dynamicTest("some ran as nests",
                () -> assertTrue(PROGRAMS < 5 || TunedShare.nestItems() > before))));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 128, 256, 512})
    void reductionsKeepTheirOrder(int bits) throws ReflectiveOperationException {
        Runnable sums = (Runnable) MemoryLoader.freshCopy(Sums.class).getConstructor().newInstance();
        new CpuSetUp(bits, 1000).run(() -> CPU.select(true, sums));
    }

    @Test
    void aVariantIsNotUsedForALaunchOfOtherFacts(@TempDir Path dump) {
        Device.withProperty("sunda.dump", dump.toString(),
                () -> ALWAYS.run(() -> Oracle.check(CPU, () -> sums(500, 90, 500, false))));
        assertTrue(isTuned(dump));
        Oracle.check(CPU, () -> sums(500, 91, 500, false));
        Oracle.check(CPU, () -> sums(500, 90, 499, false));
        Oracle.check(CPU, () -> sums(500, 90, 500, true));
        Oracle.check(CPU, () -> {
            Case usual = sums(500, 90, 500, false);
            return Case.throwing(1000, usual.body(), new int[1000]);
        });
    }

    @Test
    void aKernelThatKeepsRunningIsTunedThoughOneValueNeverRepeats(@TempDir Path dump) {
        Device.withProperty("sunda.dump", dump.toString(), () -> {
            Oracle.check(CPU, () -> products(0));
            assertFalse(isTuned(dump));
            long before = TunedShare.tunedItems();
            assertTimeoutPreemptively(Duration.ofMinutes(2), () -> {
                for (int step = 1, since = 0; since < 20; step++) {
                    int now = step;
                    Oracle.check(CPU, () -> products(now));
                    if (TunedShare.tunedItems() > before) since++;
                }
            });
            assertTrue(isTuned(dump));
        });
    }

    /** The last rows look past the end of the columns, and rows look ahead to a column that is out of bounds. */
    private static Case sparseRows(int rows, int failingColumn) {
        int[] columns = new Random(1).ints(4001, 0, 1 << 20).toArray();
        double[] table = new Random(2).doubles(1 << 20).toArray(), out = new double[rows];
        columns[failingColumn] = Integer.MIN_VALUE;
        return Case.of(out.length, row -> {
            double sum = 0;
            for (int k = 4 * row; k < 4 * row + 4 - row % 3; k++) sum += table[columns[k]];
            out[row] = sum;
        }, out).throwingIf(failingColumn < 4000);
    }

    @Test
    void looksAheadInAListOfIndicesWithoutHarm(@TempDir Path dump) {
        // Each other length of the launch gets the next kind of variant, and one of those is scalar.
        Device.withProperty("sunda.dump", dump.toString(), () -> ALWAYS.run(() -> {
            for (int rows : new int[] {1000, 999, 998, 997, 996, 995}) {
                Oracle.check(CPU, () -> sparseRows(rows, 4000));
                Oracle.check(CPU, () -> sparseRows(rows, 2400));
            }
        }));
        assertTrue(codeIn(dump).contains("call void @llvm.prefetch"));
    }

    /** Rows of over 4 MiB in all. The groups look ahead to a null row, a short one and the end of the table. */
    private static Case dotProducts(int count) {
        float[][] rows = new float[1003][];
        Random random = new Random(3);
        for (int row = 0; row <= 1000; row++) {
            rows[row] = new float[row < 1000 ? 1280 + row % 3 : 2];
            for (int k = 0; k < rows[row].length; k++) rows[row][k] = random.nextFloat();
        }
        float[] query = rows[0].clone(), out = new float[count];
        return Case.of(count, i -> {
            float dot = 0;
            for (int k = 0; k < query.length; k++) dot += rows[i][k] * query[k];
            out[i] = dot;
        }, out).throwingIf(count > 1000);
    }

    @Test
    void looksAheadToTheNextRowsWithoutHarm(@TempDir Path dump) {
        Device.withProperty("sunda.dump", dump.toString(), () -> ALWAYS.run(() -> {
            for (int count : new int[] {1000, 1003, 999}) Oracle.check(CPU, () -> dotProducts(count));
        }));
        assertTrue(codeIn(dump).contains("call void @llvm.prefetch"));
    }

    static class Body {
        double x, pull, spin;
        int near;

        double mass() {
            return 2;
        }
    }

    /** Each item adds to its own body's fields, and meets {@code odd} after some of those stores. */
    private static Case pulls(int count, int oddAt, Body odd) {
        Body[] bodies = filled(new Body[count], k -> new Body()), others = filled(new Body[3000], k -> new Body());
        for (int k = 0; k < others.length; k++) others[k].x = k % 17;
        others[oddAt] = odd;
        return Case.of(count, i -> {
            Body own = bodies[i];
            own.near = -1;
            own.pull = i;
            for (int k = 0; k < 3 * i; k++) {
                own.pull += others[k].x;
                if (others[k].x < i % 17) own.near++;
                own.spin += own.pull * others[k].mass();
            }
        }, (Object) bodies).throwingIf(odd == null).needingRoom();
    }

    @Test
    void fieldsThatALoopAddsToKeepTheirStoresWhenItEndsEarly() {
        Body heavy = new Body() {
            @Override
            double mass() {
                return 7;
            }
        };
        ALWAYS.run(() -> {
            for (int count : new int[] {300, 299, 298, 297, 296}) {
                Oracle.check(CPU, () -> pulls(count, 0, new Body()));
                Oracle.check(CPU, () -> pulls(count, 500, null));
            }
            Oracle.check(CPU, () -> pulls(300, 871, heavy));
        });
    }

    /** In every third item, the body that the loop reads is the one that it adds to. */
    private static Case pullsOnItself(int count) {
        Body[] bodies = filled(new Body[count], k -> new Body());
        Body[] others = filled(new Body[count], k -> k % 3 == 0 ? bodies[k] : new Body());
        return Case.of(count, i -> {
            Body own = bodies[i], other = others[i];
            own.pull = 1;
            for (int k = 0; k < 20 + i % 9; k++) own.pull += k + other.pull;
        }, (Object) bodies);
    }

    @Test
    void aFieldThatALoopAddsToMayBeReadUnderAnotherName() {
        ALWAYS.run(() -> IntStream.range(295, 300).forEach(count -> Oracle.check(CPU, () -> pullsOnItself(count))));
    }

    private static boolean isTuned(Path dump) {
        return codeIn(dump).contains("; The tuned ");
    }

    static String codeIn(Path dump) {
        try (Stream<Path> files = Files.list(dump)) {
            return Files.readString(files.filter(file -> file.toString().endsWith(".ll")).findAny().orElseThrow());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
