package dev.sunda.behaviour.data;

import static dev.sunda.behaviour.harness.Samples.filled;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.InEachWay;
import dev.sunda.behaviour.harness.Oracle;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.DoubleSupplier;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

/** The JDK's random generators. */
@Tag("behaviour")
@Tag("every-device")
class GeneratorsTest {
    private static final int N = 203, SAMPLES = 4096;
    private static final int[] NONE = {};

    /** A fair estimate misses by this many standard errors once in 10^11 runs. */
    private static final int SIGMAS = 7;

    /** An odd count of Gaussians leaves a spare one in the generator. */
    @InEachWay
    void seededGaussiansAreTheJvms(Device device) {
        assumeTrue(device.compilesStrictMath(), "they need a logarithm that is native before JDK 21");
        Oracle.check(device, () -> {
            double[] out = new double[N];
            return Case.of(N, i -> {
                Random random = new Random(i);
                for (int k = 0; k < i % 6; k++) out[i] += random.nextGaussian() + random.nextInt(10);
            }, out);
        });
    }

    @InEachWay
    void aLockThatOthersCanSeeIsLeftToTheJvm(Device device) {
        assumeTrue(device.compiles(), "only a device refuses");
        Random[] shared = filled(new Random[2], Random::new);
        double[] out = new double[N];
        String refusal = Oracle.refusal(device, Case.of(N, i -> out[i] = shared[i % 2].nextGaussian(), out));
        assertTrue(refusal.contains("the synchronized method java.util.Random.nextGaussian"), refusal);
    }

    /** Two draws in each of two launches. No two may be alike or correlated, nor those of neighbouring items. */
    private static void assertIndependent(Device device, double mean, double variance, IntConsumer body, double[] out) {
        body.accept(0);
        device.forEach(SAMPLES, body);
        double[] earlier = out.clone();
        device.forEach(SAMPLES, body);
        double[] all = Arrays.stream(new double[][] {earlier, out}).flatMapToDouble(Arrays::stream)
                .map(x -> (x - mean) / Math.sqrt(variance)).toArray();
        double margin = SIGMAS / Math.sqrt(out.length);
        assertEquals(all.length, Arrays.stream(all).distinct().count());
        assertEquals(0, Arrays.stream(all).average().orElseThrow(), margin);
        for (int lag : new int[] {0, 1, 2, 3, 64, out.length}) {
            double product = IntStream.range(0, out.length).mapToDouble(k -> all[k] * all[k + lag]).sum() / out.length;
            assertEquals(lag == 0 ? 1 : 0, product, 1.5 * margin, "at a lag of " + lag);
        }
    }

    private static IntConsumer twoOf(DoubleSupplier source, double[] out) {
        return i -> {
            out[2 * i] = source.getAsDouble();
            out[2 * i + 1] = source.getAsDouble();
        };
    }

    @InEachWay
    void unseededGeneratorsAreIndependent(Device device) {
        double[] out = new double[2 * SAMPLES];
        assertIndependent(device, 0.5, 1 / 12.0, twoOf(() -> ThreadLocalRandom.current().nextDouble(), out), out);
        assertIndependent(device, 0.5, 1 / 12.0, twoOf(() -> new Random().nextDouble(), out), out);
        assertIndependent(device, 0, 1, twoOf(() -> ThreadLocalRandom.current().nextGaussian(), out), out);
        if (device.compilesStrictMath()) {
            assertIndependent(device, 0, 1, twoOf(() -> new Random().nextGaussian(), out), out);
        }
    }

    @InEachWay
    void boundedDrawsCoverTheirRange(Device device) {
        int[] faces = new int[SAMPLES];
        device.forEach(SAMPLES, i -> faces[i] = ThreadLocalRandom.current().nextInt(1, 7));
        for (int face : IntStream.rangeClosed(1, 6).toArray()) {
            long count = Arrays.stream(faces).filter(each -> each == face).count();
            assertEquals(SAMPLES / 6.0, count, SIGMAS * Math.sqrt(SAMPLES * 5 / 36.0));
        }
    }

    /** Without a seed of its own, a thread would give the same numbers in every run. */
    @InEachWay
    void anItemThatLeavesGoesOnWithASeededThread(Device device) throws InterruptedException {
        long[] drawn = new long[1];
        IntConsumer body = i -> {
            ThreadLocalRandom random = ThreadLocalRandom.current();
            try {
                drawn[0] = 1;
                drawn[0] = NONE[i];
            } catch (ArrayIndexOutOfBoundsException expected) {
                drawn[0] = random.nextLong();
            }
        };
        body.accept(0);
        ThreadLocalRandom foreign = ThreadLocalRandom.current();
        long[] unseeded = new long[1];
        inThreadWithFixedId(() -> unseeded[0] = foreign.nextLong());
        inThreadWithFixedId(() -> device.forEach(1, body));
        assertTrue(drawn[0] != 1 && drawn[0] != unseeded[0]);
    }

    /** Up to JDK 18, a thread's numbers depend only on its seed and on this method. */
    private static void inThreadWithFixedId(Runnable work) throws InterruptedException {
        Thread thread = new Thread(work) {
            @Override
            @SuppressWarnings("deprecation")
            public long getId() {
                return 1 << 30;
            }
        };
        thread.start();
        thread.join();
    }
}
