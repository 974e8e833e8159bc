package dev.sunda.internal;

import static dev.sunda.behaviour.harness.Samples.doubles;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sunda.ChildJvm;
import dev.sunda.Sunda;
import dev.sunda.behaviour.arithmetic.MathCases;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.MemoryLoader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The JVM's own maths on the CPU: in each kind of kernel, and under the flags that change it. */
class JvmMathsTest {
    private static final Device CPU = new Device("cpu");

    @BeforeAll
    static void askForTheJvmsMaths() {
        System.setProperty("sunda.math", "jvm");
    }

    @AfterAll
    static void restoreMaths() {
        System.clearProperty("sunda.math");
    }

    @TestFactory
    Stream<DynamicTest> everyKindOfKernel() {
        Stream<CpuSetUp> tuned = Stream.of(new CpuSetUp(CpuSetUp.OWN_REGISTERS, 1000));
        return Stream.concat(IntStream.of(0, 128, 256, 512).mapToObj(CpuSetUp::imitating), tuned)
                .flatMap(setUp -> setUp.around(CaseSuite.casesOf(MemoryLoader.freshCopy(MathCases.class))));
    }

    @Test
    void theTermsOfAReduction() {
        double[] x = new Random(3).doubles(5000).toArray(), sums = new double[2];
        CPU.select(true, () -> sums[0] = Sunda.reduceDouble(x.length, 0, i -> Math.exp(x[i]), (a, b) -> b - a));
        Device.JVM.select(true, () -> sums[1] = Sunda.reduceDouble(x.length, 0, i -> Math.exp(x[i]), (a, b) -> b - a));
        assertEquals(sums[1], sums[0]);
    }

    /** Without its estimate a function is still right, and several times slower. */
    @Test
    void hotSpotsStubsHaveEstimates(@TempDir Path dump) throws IOException {
        assumeTrue(System.getProperty("os.arch").equals("amd64"), "the stubs are those of x86-64");
        double[] x = doubles(100);
        Device.withProperty("sunda.dump", dump.toString(), () -> CPU.forEach(x.length, i -> {
            x[i] = Math.exp(Math.log(Math.log10(Math.pow(Math.sin(Math.cos(Math.tan(x[i]))), x[i]))));
        }));
        try (Stream<Path> files = Files.list(dump)) {
            String text = Files.readString(files.filter(file -> file.toString().endsWith(".ir")).findAny().get());
            assertEquals(7, text.lines().filter(line -> line.matches(".* = apply\\(\\w+\\) v.*")).count(), text);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"-Xint", "-XX:-UseLibmIntrinsic", "-XX:-InlineNatives", "-XX:DisableIntrinsic=_dexp"})
    void flagsThatChangeTheJvmsMaths(String flag, @TempDir Path scratch) throws Exception {
        ChildJvm child = ChildJvm.runLikeThisOne(scratch, Flagged.class.getName(), "-XX:+UnlockDiagnosticVMOptions",
                flag, "-Dsunda.device=cpu", "-Dsunda.math=jvm", "-Dsunda.strict=true");
        assertEquals("-1", child.fact("mismatch"));
        assertTrue(child.log().isEmpty(), child.log()::toString);
    }

    static final class Flagged {
        public static void main(String[] arguments) {
            double[] x = new Random(4).doubles(5000, 0, 10).toArray(), expected = x.clone();
            Sunda.forEach(x.length, replacing(x));
            IntStream.range(0, x.length).forEach(replacing(expected));
            System.out.println("mismatch=" + Arrays.mismatch(expected, x));
        }

        private static IntConsumer replacing(double[] x) {
            return i -> x[i] = Math.pow(Math.exp(Math.log(x[i]) * 3), 1.7) + Math.tanh(x[i]);
        }
    }
}
