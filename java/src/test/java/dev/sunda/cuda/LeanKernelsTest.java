package dev.sunda.cuda;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.Sunda;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.function.IntConsumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the PTX leaves out. The behaviour suite checks that it gives the JVM's answers without. */
@Tag("ptx-only")
class LeanKernelsTest {
    /** Each exit begins with one. */
    private static final String EXIT = "atom.global.add";

    @TempDir
    static Path dumps;

    private record Weight(double mass, double volume) {}

    static final class Kernels {
        private static final int N = 64;

        public static void main(String[] arguments) {
            int width = N / 8 + arguments.length;
            long modulus = 1_000_003L + arguments.length;
            double angle = 0.5 + arguments.length;
            int[] index = new int[N], out = new int[N];
            double[] x = new double[N], y = new double[N];
            launch("divide", i -> out[i] = i / width + i % 10 + (int) (i * 77L % modulus));
            launch("fixedAngle", i -> y[i] = x[i] * Math.cos(angle));
            launch("angles", i -> y[i] = Math.sin(x[i]) + Math.sin(2 * x[i]) + Math.sin(3 * x[i]));
            launch("clamp", i -> {
                double sum = 0;
                for (int k = -2; k <= 2; k++) sum += x[Math.min(Math.max(i + k, 0), width * width - 1)];
                y[i] = sum;
            });
            launch("gather", i -> {
                double sum = 0;
                for (int k = 0; k < out[i] % N; k++) sum += x[index[k]];
                y[i] = sum;
            });
            for (int count : new int[] {256, 257}) {
                Weight[] weights = new Weight[count];
                Arrays.setAll(weights, k -> new Weight(k, 1));
                // Fewer items would each get a team of threads.
                double[] sums = new double[1 << 14];
                dumpAs("objects");
                Sunda.explain(sums.length, i -> {
                    double sum = 0;
                    for (Weight weight : weights) sum += i * (weight.mass() / weight.volume());
                    sums[i] = sum;
                });
            }
            for (int mask = 0; mask < 4 * N; mask += 3) lookUp(index, out, mask, 2 * mask);
        }

        private static void lookUp(int[] index, int[] out, int first, int second) {
            launch("masks", i -> out[i] = index[i & first] + index[i / 2 & second] + index[index[i] & first]);
        }

        private static void launch(String name, IntConsumer body) {
            dumpAs(name);
            Sunda.forEach(N, body);
        }

        private static void dumpAs(String name) {
            System.setProperty("sunda.dump", Path.of(System.getProperty("dumps"), name).toString());
        }
    }

    @BeforeAll
    static void dump(@TempDir Path scratch) throws Exception {
        Simulated.run(scratch, Kernels.class, Map.of(), "-Ddumps=" + dumps).assertClean();
    }

    private static String ptx(String name) throws IOException {
        try (Stream<Path> files = Files.list(dumps.resolve(name))) {
            return Files.readString(files.filter(file -> file.toString().endsWith(".ptx")).findAny().orElseThrow());
        }
    }

    private static void assertOccurs(int times, String part, String text) {
        assertEquals(times, Pattern.compile(part, Pattern.LITERAL).matcher(text).results().count(), part + "\n" + text);
    }

    @Test
    void aFixedDivisorNeedsNeitherADivisionNorACheck() throws IOException {
        assertOccurs(3, "mul.hi.", ptx("divide"));
        assertOccurs(0, "div.", ptx("divide"));
        assertOccurs(0, EXIT, ptx("divide"));
    }

    @Test
    void theLauncherWorksOutWhatNoItemChanges() throws IOException {
        assertOccurs(1, ".rn.f64", ptx("fixedAngle"));
    }

    @Test
    void theLoopsForHugeAnglesStayShort() throws IOException {
        assertOccurs(3, "nounroll", ptx("angles"));
    }

    @Test
    void clampedIndicesAreProvedByTheLauncher() throws IOException {
        assertOccurs(5, "ld.global.nc.f64", ptx("clamp"));
        assertOccurs(0, EXIT, ptx("clamp"));
    }

    @Test
    void sixteenLoadedIndicesShareOneBranch() throws IOException {
        String text = ptx("gather");
        assertTrue(Stream.of(text.split(" bra ")).anyMatch(it -> it.split("ld.global.nc.f64").length == 17), text);
    }

    @Test
    void whatAllItemsGetFromAShortListIsWorkedOutOnceABlock() throws IOException {
        String[] variants = ptx("objects").split("Unchecked variant");
        assertOccurs(1, "div.rn.f64", variants[0]);
        assertOccurs(1, "bar.sync", variants[0]);
        assertOccurs(0, ".shared", variants[1]);
    }

    @Test
    void launchesOfManySizesNeedThreeVariants() throws IOException {
        assertOccurs(3, ".entry", ptx("masks"));
    }
}
