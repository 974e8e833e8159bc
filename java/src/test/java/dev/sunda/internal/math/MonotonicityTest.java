package dev.sunda.internal.math;

import static org.junit.jupiter.api.Assertions.fail;

import dev.sunda.internal.math.Binary.Pair;
import java.util.SplittableRandom;
import java.util.function.DoubleUnaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Semi-monotonicity on runs of neighbouring doubles: at random, and at each seam between two formulas. */
@Tag("slow")
class MonotonicityTest {
    private static final long RUNS = Samples.count(10_000);
    private static final int REACH = 8;

    /** Beyond this, neighbouring doubles are too far apart to tell which way a periodic function goes. */
    private static final double LARGEST_ANGLE = 0x1p40;

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = {"SINH", "COSH", "TANH", "CBRT"})
    void oneArgumentAtRandom(Unary function) {
        SplittableRandom random = Samples.seeded();
        for (long i = 0; i < RUNS; i++) {
            double x = function.arguments.applyAsDouble(random);
            assertMonotonic(function, x);
            assertMonotonic(function, nextStep(function.device, x));
        }
    }

    @ParameterizedTest
    @EnumSource
    void twoArgumentsAtRandom(Binary function) {
        SplittableRandom random = Samples.seeded();
        for (long i = 0; i < RUNS; i++) {
            Pair pair = function.arguments.apply(random);
            double first = function == Binary.POW ? Math.abs(pair.first()) : pair.first();
            double second = pair.second();
            assertMonotonic(function, first, second);
            assertMonotonic(function, nextStep(x -> function.device.applyAsDouble(x, second), first), second);
            assertMonotonic(function, first, nextStep(y -> function.device.applyAsDouble(first, y), second));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SIN", "COS", "TAN"})
    void acrossOctants(Unary function) {
        for (long octant = 1; octant < RUNS; octant++) {
            assertMonotonic(function, octant * (Math.PI / 4));
        }
        assertMonotonic(function, Trigonometric.SHORT_REDUCTION_LIMIT);
    }

    @ParameterizedTest
    @EnumSource(names = {"EXP", "EXPM1"})
    void acrossEveryChangeOfExponent(Unary function) {
        for (int k = -1076; k <= 1024; k++) {
            assertMonotonic(function, (k + 0.5) * Math.log(2));
        }
    }

    @Test
    void logarithmsAcrossEveryChangeOfExponent() {
        for (int k = -1060; k <= 1023; k++) {
            double seam = Math.scalb(Math.sqrt(2), k);
            assertMonotonic(Unary.LOG, seam);
            assertMonotonic(Unary.LOG10, seam);
            assertMonotonic(Unary.LOG1P, seam - 1);
        }
    }

    /** The spacing of arguments halves at these, and the other seams are among them. */
    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = {"SINH", "COSH", "TANH", "CBRT"})
    void acrossPowersOfTwo(Unary function) {
        for (int k = -1074; k <= 1023; k++) {
            assertMonotonic(function, Math.scalb(1.0, k));
            assertMonotonic(function, Math.scalb(-1.0, k));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"ATAN2", "HYPOT"})
    void acrossRatiosOfSidesAndRescaling(Binary function) {
        SplittableRandom random = Samples.seeded();
        for (long i = 0; i < RUNS; i++) {
            double side = Samples.FINITE.applyAsDouble(random);
            for (double ratio : new double[] {0.5, 1, 2, -0.5, -1, -2}) {
                assertMonotonic(function, side, side * ratio);
            }
            for (double limit : new double[] {Double.MIN_NORMAL, 0x1p-450, 0x1p500, 0x1p1023}) {
                assertMonotonic(function, limit, limit * random.nextDouble());
            }
        }
    }

    @Test
    void powAcrossItsSeamsAndItsShortcuts() {
        // At these, the general formula rounds a neighbouring exponent's result to the wrong side of the shortcut's.
        assertMonotonic(Binary.POW, 0.7071066083706299, 0.5);
        assertMonotonic(Binary.POW, 0.9644535996656411, 1.5);
        assertMonotonic(Binary.POW, 0.9167468422287008, 2);
        assertMonotonic(Binary.POW, 0.9799267801020957, 3);
        SplittableRandom random = Samples.seeded();
        for (long i = 0; i < RUNS; i++) {
            double x = Unary.LOG.arguments.applyAsDouble(random);
            double shortcut = Samples.SHORTCUTS[random.nextInt(Samples.SHORTCUTS.length)];
            assertMonotonic(Binary.POW, x, shortcut);

            double y = Samples.signed(Samples.binades(-11, 4)).applyAsDouble(random);
            double halfway = Math.floor(y * random.nextDouble(-1000, 1000)) + 0.5;
            assertMonotonic(Binary.POW, StrictMath.pow(2, halfway / y), y);
            assertMonotonic(Binary.POW, Math.scalb(Math.sqrt(2), random.nextInt(-1000, 1000)), y);
        }
    }

    private static void assertMonotonic(Unary function, double centre) {
        boolean periodic = function == Unary.SIN || function == Unary.COS || function == Unary.TAN;
        if (periodic && Math.abs(centre) > LARGEST_ANGLE) {
            return;
        }
        DoubleUnaryOperator direction = switch (function) {
            case SIN -> StrictMath::cos;
            case COS -> x -> -StrictMath.sin(x);
            case TAN -> x -> Math.signum(StrictMath.cos(x)) == Math.signum(StrictMath.cos(Math.nextUp(x))) ? 1 : 0;
            case ACOS -> x -> -1;
            default -> x -> 1;
        };
        assertRun(function.device, direction, centre, function);
    }

    private static void assertMonotonic(Binary function, double first, double second) {
        DoubleUnaryOperator alongFirst = switch (function) {
            case ATAN2 -> y -> y == 0 ? 0 : second;
            case HYPOT -> x -> x;
            case POW -> x -> x > 0 ? second : 0;
        };
        DoubleUnaryOperator alongSecond = switch (function) {
            case ATAN2 -> x -> -first;
            case HYPOT -> y -> y;
            case POW -> y -> first - 1;
        };
        Pair pair = new Pair(first, second);
        assertRun(x -> function.device.applyAsDouble(x, second), alongFirst, first, pair);
        assertRun(y -> function.device.applyAsDouble(first, y), alongSecond, second, pair);
    }

    /** {@code direction} has the sign of the slope. Steps across which that sign changes are free. */
    private static void assertRun(DoubleUnaryOperator f, DoubleUnaryOperator direction, double centre, Object context) {
        double x = centre - REACH * Math.ulp(centre);
        for (double end = centre + REACH * Math.ulp(centre); x < end; x = Math.nextUp(x)) {
            double next = Math.nextUp(x);
            double rise = Math.signum(f.applyAsDouble(next) - f.applyAsDouble(x));
            if (rise * direction.applyAsDouble(x) < 0 && rise * direction.applyAsDouble(next) < 0) {
                fail(context + " goes the wrong way from " + x + " to " + next);
            }
        }
    }

    /** Where a function is flat, only a change of result can go wrong. Bisects for one between x and x / 2. */
    private static double nextStep(DoubleUnaryOperator f, double x) {
        double value = f.applyAsDouble(x);
        double same = x;
        double different = x / 2;
        for (int i = 0; i < 53; i++) {
            double middle = same + (different - same) / 2;
            if (f.applyAsDouble(middle) == value) {
                same = middle;
            } else {
                different = middle;
            }
        }
        return same;
    }
}
