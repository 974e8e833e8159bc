package dev.sunda.internal.math;

import static dev.sunda.internal.math.Samples.SPECIAL;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.math.BigInteger;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The results that the Javadoc of {@link Math} fixes exactly. */
class SpecialCasesTest {
    @ParameterizedTest
    @EnumSource
    void oneSpecialArgumentGivesTheJdksResult(Unary function) {
        for (double x : SPECIAL) {
            assertAgrees(function.jdk.applyAsDouble(x), function.device.applyAsDouble(x), isSingular(x), "at " + x);
        }
    }

    @ParameterizedTest
    @EnumSource
    void twoSpecialArgumentsGiveTheJdksResult(Binary function) {
        for (double x : SPECIAL) {
            for (double y : SPECIAL) {
                assertAgrees(function.jdk.applyAsDouble(x, y), function.device.applyAsDouble(x, y),
                        isSingular(x) || isSingular(y), "at " + x + ", " + y);
            }
        }
    }

    @Test
    void log10OfAPowerOfTenIsWhole() {
        for (int n = -307; n <= 308; n++) {
            assertEquals(n, DeviceMath.log10(Double.parseDouble("1e" + n)));
        }
    }

    @Test
    void powOfIntegersIsExactWhenRepresentable() {
        for (int base = 2; base < 3000; base++) {
            BigInteger power = BigInteger.ONE;
            for (int n = 0; power.bitLength() <= 1024 && power.bitLength() - power.getLowestSetBit() <= 53; n++) {
                assertEquals(power.doubleValue(), DeviceMath.pow(base, n));
                assertEquals(n % 2 == 0 ? power.doubleValue() : -power.doubleValue(), DeviceMath.pow(-base, n));
                power = power.multiply(BigInteger.valueOf(base));
            }
        }
        for (int n = -1074; n < 0; n++) {
            assertEquals(Math.scalb(1.0, n), DeviceMath.pow(2, n));
        }
    }

    @Test
    void powNextToAShortcutGivesTheJdksResult() {
        for (double shortcut : Samples.SHORTCUTS) {
            for (double y : new double[] {Math.nextDown(shortcut), Math.nextUp(shortcut), -shortcut}) {
                for (double x : SPECIAL) {
                    assertAgrees(StrictMath.pow(x, y), DeviceMath.pow(x, y), isSingular(x), "at " + x + ", " + y);
                }
            }
        }
    }

    @ParameterizedTest
    @ValueSource(doubles = {1.5, 2, 3, 4})
    void shortcutsOfPowOverflowWhereTheJdkDoes(double y) {
        double x = StrictMath.exp(StrictMath.log(Double.MAX_VALUE) / y) * (1 - 0x1p-42);
        assertTrue(Double.isFinite(DeviceMath.pow(x, y)));
        for (int step = 0; step < 4096; step++, x = Math.nextUp(x)) {
            assertAgrees(StrictMath.pow(x, y), DeviceMath.pow(x, y), false, "at " + x);
        }
        assertEquals(Double.POSITIVE_INFINITY, DeviceMath.pow(x, y));
    }

    @Test
    void powWithExponentOneIsTheBase() {
        SplittableRandom random = Samples.seeded();
        for (long i = Samples.count(100_000); i > 0; i--) {
            double x = Unary.CBRT.arguments.applyAsDouble(random);
            assertEquals(x, DeviceMath.pow(x, 1));
        }
    }

    @Test
    void rootsOfPerfectPowersAreExact() {
        for (double n = 1; n < 100_000; n++) {
            assertEquals(-n, DeviceMath.cbrt(-n * n * n));
            assertEquals(5 * n, DeviceMath.hypot(3 * n, 4 * n));
        }
    }

    @Test
    void tanhReachesOneAndStopsThere() {
        double withinHalfAnUlp = 27.5 * Math.log(2);
        for (double x = 15; x < 45; x += 0x1p-10) {
            double tanh = DeviceMath.tanh(x);
            assertTrue(x > withinHalfAnUlp ? tanh == 1 : tanh <= 1, "at " + x);
            assertEquals(-tanh, DeviceMath.tanh(-x));
        }
    }

    @Test
    void expm1ReachesMinusOneAndStopsThere() {
        double withinHalfAnUlp = -54 * Math.log(2);
        for (double x = -30; x > -50; x -= 0x1p-10) {
            double expm1 = DeviceMath.expm1(x);
            assertTrue(x < withinHalfAnUlp ? expm1 == -1 : expm1 >= -1, "at " + x);
        }
    }

    private static boolean isSingular(double x) {
        return x == 0 || !Double.isFinite(x);
    }

    /** Zeros, infinities and NaN, as arguments or as results, must match exactly. */
    private static void assertAgrees(double expected, double actual, boolean singularArgument, String message) {
        if (singularArgument || isSingular(expected)) {
            assertEquals(expected, actual, message);
        } else {
            assertEquals(expected, actual, 2 * Math.ulp(expected), message);
        }
    }
}
