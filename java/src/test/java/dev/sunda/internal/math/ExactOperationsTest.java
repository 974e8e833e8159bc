package dev.sunda.internal.math;

import static dev.sunda.internal.math.Samples.FINITE;
import static dev.sunda.internal.math.Samples.SPECIAL;
import static dev.sunda.internal.math.Samples.anyOf;
import static dev.sunda.internal.math.Samples.binades;
import static dev.sunda.internal.math.Samples.signed;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.sunda.internal.math.Samples.Source;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** The operations that have one right answer, against the JVM bit for bit. */
class ExactOperationsTest {
    private static final long SAMPLES = Samples.count(100_000);
    private static final Source OPERAND = anyOf(FINITE, signed(binades(-30, 70)), signed(binades(-150, 128)),
            signed(binades(-1074, -1000)), signed(binades(1000, 1024)), random -> random.nextInt(-40, 40) / 2.0);

    @Test
    void remaindersOfSpecialValues() {
        for (double x : SPECIAL) {
            for (double y : SPECIAL) {
                assertRemainders(x, y);
            }
        }
    }

    @Test
    void remaindersAtRandom() {
        SplittableRandom random = Samples.seeded();
        for (long i = 0; i < SAMPLES; i++) {
            assertRemainders(OPERAND.applyAsDouble(random), OPERAND.applyAsDouble(random));
        }
    }

    @Test
    void remaindersNextToWholeAndHalfQuotients() {
        SplittableRandom random = Samples.seeded();
        for (long i = 0; i < SAMPLES; i++) {
            double y = OPERAND.applyAsDouble(random);
            double x = y * (random.nextLong() >>> random.nextInt(8, 64)) / 2;
            assertRemainders(Math.nextDown(x), y);
            assertRemainders(x, y);
            assertRemainders(Math.nextUp(x), y);
        }
    }

    @Test
    void roundAndUlp() {
        for (double x : SPECIAL) {
            assertRoundAndUlp(x);
        }
        SplittableRandom random = Samples.seeded();
        for (long i = 0; i < SAMPLES; i++) {
            assertRoundAndUlp(OPERAND.applyAsDouble(random));
            assertRoundAndUlp((random.nextLong() >> random.nextInt(64)) + 0.5);
        }
    }

    @Test
    void scalb() {
        for (double x : SPECIAL) {
            assertScalb(x, Integer.MIN_VALUE);
            assertScalb(x, Integer.MAX_VALUE);
            for (int n = -2300; n <= 2300; n++) {
                assertScalb(x, n);
            }
        }
        SplittableRandom random = Samples.seeded();
        for (long i = 0; i < SAMPLES; i++) {
            double x = OPERAND.applyAsDouble(random);
            assertScalb(x, random.nextInt(-1080, -1015) - Math.getExponent(x));
            assertScalb(x, random.nextInt(-155, -120) - Math.getExponent(x));
        }
    }

    private static void assertRemainders(double x, double y) {
        Supplier<String> at = () -> "at " + x + ", " + y;
        assertEquals(x % y, DeviceMath.remainder(x, y), at);
        assertEquals((float) x % (float) y, DeviceMath.remainder((float) x, (float) y), at);
        assertEquals(Math.IEEEremainder(x, y), DeviceMath.IEEEremainder(x, y), at);
    }

    private static void assertRoundAndUlp(double centre) {
        for (double x : new double[] {Math.nextDown(centre), centre, Math.nextUp(centre)}) {
            assertEquals(Math.round(x), DeviceMath.round(x), () -> "at " + x);
            assertEquals(Math.ulp(x), DeviceMath.ulp(x), () -> "at " + x);
        }
        for (float x : new float[] {Math.nextDown((float) centre), (float) centre, Math.nextUp((float) centre)}) {
            assertEquals(Math.round(x), DeviceMath.round(x), () -> "at " + x);
            assertEquals(Math.ulp(x), DeviceMath.ulp(x), () -> "at " + x);
        }
    }

    private static void assertScalb(double x, int n) {
        Supplier<String> at = () -> "at " + x + ", " + n;
        assertEquals(Math.scalb(x, n), DeviceMath.scalb(x, n), at);
        assertEquals(Math.scalb((float) x, n), DeviceMath.scalb((float) x, n), at);
    }
}
