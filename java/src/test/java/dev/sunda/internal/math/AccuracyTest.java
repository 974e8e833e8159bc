package dev.sunda.internal.math;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.internal.math.Binary.Pair;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Errors in ulps. The reference is slow, so it sees a few arguments unconditionally, and then only those at which the
 * result is not {@link StrictMath}'s: one of the two is misrounded there. Each test starts at the hardest argument
 * known, and prints the worst error that it met.
 */
class AccuracyTest {
    private static final long UNCONDITIONAL = Samples.count(200);
    private static final long SCREENED = Samples.count(10_000);

    @ParameterizedTest
    @CsvSource({
        "SIN, 0x1.84f52cc7b9c51p+24",
        "COS, 0x1.07e62563cc35ap+22",
        "TAN, 0x1.96da12fab18e9p+23",
        "ASIN, 0x1.02b55bc05f907p-1",
        "ACOS, 0x1.1ff9f4233ca11p-1",
        "ATAN, 0x1.1a70924b339bfp-1",
        "EXP, 0x1.62e43028dcb27p-2",
        "EXPM1, -0x1.28ab733607712p+5",
        "LOG, 0x1.6a09df3d66641p-1",
        "LOG10, 0x1.6a099f9b33715p+0",
        "LOG1P, -0x1.70c410697a281p-2",
        "SINH, -0x1.2602966e78c6p+4",
        "COSH, 0x1.2855d8a31fb5cp+4",
        "TANH, 0x1.029f0ce5b2472p-2",
        "CBRT, -0x1.6a2a0c801adf3p-1",
    })
    void oneArgumentStaysWithinTheBound(Unary function, double hardest) {
        SplittableRandom random = Samples.seeded();
        WorstError worst = new WorstError();
        for (long i = 0; i < SCREENED; i++) {
            double x = i == 0 ? hardest : function.arguments.applyAsDouble(random);
            double actual = function.device.applyAsDouble(x);
            if (i < UNCONDITIONAL || actual != function.jdk.applyAsDouble(x)) {
                worst.add(Reference.ulps(actual, function.exact.apply(x)), x);
            }
        }
        worst.assertBelow(function.bound, function.name());
    }

    @ParameterizedTest
    @CsvSource({
        "ATAN2, -0x1.5e8fcaa0ddc0ep+816, 0x1.5e8fc8c3574b4p+817",
        "HYPOT, -0x1.00000001015fcp+0, 0x1.0008914d37801p+0",
        "HYPOT, 0x0.71fac3638cacep-1022, 0x0.988bcf760bbfap-1022",
        "POW, 0x1.6a09e667f3c16p+0, -0x1.ff25f1eb6406p+10",
    })
    void twoArgumentsStayWithinTheBound(Binary function, double hardestFirst, double hardestSecond) {
        SplittableRandom random = Samples.seeded();
        WorstError worst = new WorstError();
        for (long i = 0; i < SCREENED; i++) {
            Pair pair = i == 0 ? new Pair(hardestFirst, hardestSecond) : function.arguments.apply(random);
            double actual = function.device.applyAsDouble(pair.first(), pair.second());
            if (i < UNCONDITIONAL || actual != function.jdk.applyAsDouble(pair.first(), pair.second())) {
                worst.add(Reference.ulps(actual, function.exact.apply(pair.first(), pair.second())), pair);
            }
        }
        worst.assertBelow(function.bound, function.name());
    }

    /** Many of the results are subnormal or nearly so, which is where these err most. */
    @Test
    void shortcutsOfPowStayWithinTheBound() {
        SplittableRandom random = Samples.seeded();
        Samples.Source powers = Samples.anyOf(Samples.POSITIVE, Samples.binades(-1024, -1020));
        WorstError worst = new WorstError();
        for (long i = 0; i < UNCONDITIONAL; i++) {
            double y = Samples.SHORTCUTS[random.nextInt(Samples.SHORTCUTS.length)];
            double x = StrictMath.pow(powers.applyAsDouble(random), Math.min(1 / y, 1));
            worst.add(Reference.ulps(DeviceMath.pow(x, y), Reference.pow(x, y)), new Pair(x, y));
        }
        worst.assertBelow(Binary.POW.bound, "POW by a shortcut");
    }

    @ParameterizedTest
    @EnumSource(names = {"SIN", "COS", "TAN"})
    void reductionSurvivesTheDeepestCancellationAtEveryExponent(Unary function) {
        WorstError worst = new WorstError();
        for (double x : Samples.closestToQuadrants()) {
            worst.add(Reference.ulps(function.device.applyAsDouble(x), function.exact.apply(x)), x);
        }
        worst.assertBelow(function.bound, function + " next to a multiple of pi / 2");
    }

    private static final class WorstError {
        private double ulps;
        private Object argument;

        void add(double error, Object at) {
            if (error > ulps) {
                ulps = error;
                argument = at;
            }
        }

        void assertBelow(double bound, String name) {
            String report = String.format("%s: %.3f ulp at %s", name, ulps, argument);
            System.out.println(report);
            assertTrue(ulps < bound, report);
        }
    }
}
