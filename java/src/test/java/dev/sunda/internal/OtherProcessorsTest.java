package dev.sunda.internal;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.OffloadException;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.MemoryLoader;
import dev.sunda.fuzz.GeneratedProgramsTest;
import dev.sunda.internal.loader.NativeLibrary;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The kernels that other processors would get: scalar ones, narrow ones, and wide ones with mask registers. */
@Tag("fuzz-variants")
@Tag("one-jdk")
@Tag("slow")
class OtherProcessorsTest {
    private static final List<String> SUITES = List.of(
            "language.LoopsTest", "language.BranchesTest", "data.MemoryTest", "launches.RowsAndColumnsTest",
            "data.NestedArraysTest", "language.ExceptionsTest", "launches.RowWalksTest", "arithmetic.DivisionTest");
    private static final int PROGRAMS = Integer.getInteger("sunda.fuzz.programs", 30) / 3;
    private static final long FIRST_SEED = Long.getLong("sunda.fuzz.seed", 1000);

    @BeforeAll
    static void loadLibrary() {
        NativeLibrary.load(true);
    }

    @TestFactory
    Stream<DynamicTest> scalar() {
        return suiteFor(0);
    }

    @TestFactory
    Stream<DynamicTest> registersOf128Bits() {
        return suiteFor(128);
    }

    @TestFactory
    Stream<DynamicTest> registersOf512BitsWithMasks() {
        return suiteFor(512);
    }

    @Test
    void theLanesFollowTheRegisters(@TempDir Path dump) throws IOException {
        float[] values = new float[100];
        Device.withProperty("sunda.dump", dump.toString(), () -> CpuSetUp.imitating(512).run(
                () -> new Device("cpu").forEach(values.length, i -> values[i] += 1)));
        try (Stream<Path> files = Files.list(dump)) {
            String text = Files.readString(files.filter(file -> file.toString().endsWith(".ll")).findAny().get());
            assertTrue(text.contains("fadd <32 x float>"), text);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 128, 512})
    void reductionsKeepTheirOrder(int bits) throws ReflectiveOperationException {
        Runnable sums = (Runnable) MemoryLoader.freshCopy(Sums.class).getConstructor().newInstance();
        CpuSetUp.imitating(bits).run(() -> new Device("cpu").select(true, sums));
    }

    @Test
    void aPanicBecomesAnException() {
        OffloadException thrown = assertThrows(OffloadException.class, () -> Native.imitate(100, false));
        assertEquals("a bug in Sunda: no vector register has 100 bits", thrown.getMessage());
    }

    private static Stream<DynamicTest> suiteFor(int bits) {
        Stream<DynamicTest> programs = GeneratedProgramsTest.programs(FIRST_SEED + bits * 10_000L, PROGRAMS);
        return CpuSetUp.imitating(bits).around(Stream.concat(CpuSetUp.freshCases(SUITES), programs));
    }
}
