package dev.sunda.internal.math;

import static dev.sunda.internal.math.Samples.POSITIVE;
import static dev.sunda.internal.math.Samples.anyOf;
import static dev.sunda.internal.math.Samples.binades;
import static dev.sunda.internal.math.Samples.near;
import static dev.sunda.internal.math.Samples.signed;
import static dev.sunda.internal.math.Samples.uniform;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sunda.internal.math.Binary.Pair;
import dev.sunda.internal.math.Samples.Source;
import java.util.SplittableRandom;
import java.util.function.DoubleBinaryOperator;
import java.util.function.DoubleUnaryOperator;
import java.util.function.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Measures how much of each margin the JVM's routines need, on the arguments where their errors peak. */
@Tag("exact-maths")
class EstimatesTest {
    private static final double MOST_NEEDED = 0.75;

    private interface Estimate {
        double of(double x, double y, double unit);
    }

    enum Region {
        EXP(Estimates::exp, Math::exp, 0.9,
                anyOf(uniform(-700, 700), uniform(-1, 1), signed(binades(-60, 0)), seams(Math.log(2) / 64, 3000))),
        LOG(Estimates::log, Math::log, 0.97, anyOf(POSITIVE, binades(-2, 2), uniform(0.8, 1.2))),
        LOG_NEAR_ONE(Estimates::log, Math::log, 0.9, anyOf(near(1), uniform(0.99, 1.01))),
        LOG10(Estimates::log10, Math::log10, 0.97, anyOf(POSITIVE, binades(-2, 2), uniform(0.8, 1.2))),
        LOG10_NEAR_ONE(Estimates::log10, Math::log10, 0.9, anyOf(near(1), uniform(0.99, 1.01))),
        SIN(Estimates::sin, Math::sin, 0.9, angles()),
        COS(Estimates::cos, Math::cos, 0.9, angles()),
        TAN(Estimates::tan, Math::tan, 0.6, angles()),
        ATAN(NativeEstimates::atan, StrictMath::atan, 0.6, signed(anyOf(uniform(0, 0.5), uniform(0, 4),
                binades(-50, 50), random -> near(random.nextInt(1, 40) / 16.0).applyAsDouble(random)))),
        ATAN2(NativeEstimates::atan2, StrictMath::atan2, 0.7,
                random -> new Pair(random.nextDouble(-1, 1), random.nextInt(50) == 0 ? 1 : random.nextDouble(-1, 1))),
        POW(0.95, random -> new Pair(random.nextDouble(10), random.nextDouble(-4, 4))),
        POW_WHOLE(0.95, random -> new Pair(random.nextDouble(-10, 10), random.nextInt(-5, 8))),
        POW_NEAR_ONE(0.8, random -> new Pair(near(1).applyAsDouble(random), random.nextDouble(-0x1p16, 0x1p16))),
        POW_LARGE(0.5, random -> {
            double base = anyOf(POSITIVE, uniform(0.5, 2), uniform(0.95, 1.05)).applyAsDouble(random);
            return new Pair(base, random.nextDouble(-700, 700) / Math.log(base));
        });

        final Estimate estimate;
        final DoubleBinaryOperator jvm;
        final double leastAnswered;
        final Function<SplittableRandom, Pair> arguments;

        Region(DoubleBinaryOperator estimate, DoubleUnaryOperator jvm, double leastAnswered, Source arguments) {
            this((x, y, unit) -> estimate.applyAsDouble(x, unit), (x, y) -> jvm.applyAsDouble(x), leastAnswered,
                    random -> new Pair(arguments.applyAsDouble(random), 0));
        }

        Region(double leastAnswered, Function<SplittableRandom, Pair> arguments) {
            this(Estimates::pow, Math::pow, leastAnswered, arguments);
        }

        Region(Estimate estimate, DoubleBinaryOperator jvm, double leastAnswered,
                Function<SplittableRandom, Pair> arguments) {
            this.estimate = estimate;
            this.jvm = jvm;
            this.leastAnswered = leastAnswered;
            this.arguments = arguments;
        }

        /** Near the points halfway between the entries of a stub's table, where its series is longest. */
        private static Source seams(double step, int count) {
            return random -> (random.nextInt(-count, count) + random.nextDouble(0.45, 0.55)) * step;
        }

        private static Source angles() {
            Source offset = signed(anyOf(binades(-17, -5), binades(-5, 0)));
            return anyOf(uniform(-7, 7), uniform(-80_000, 80_000), offset, seams(Math.PI / 32, 800_000),
                    random -> random.nextInt(-50_000, 50_000) * (Math.PI / 2) + offset.applyAsDouble(random));
        }

        boolean isWrong(double x, double y, double share) {
            double answer = estimate.of(x, y, share * Estimates.UNIT);
            return !Double.isNaN(answer) && Double.compare(answer, jvm.applyAsDouble(x, y)) != 0;
        }
    }

    @ParameterizedTest
    @EnumSource
    void mostArgumentsAreAnsweredWithMarginToSpare(Region region) {
        assumeTrue(System.getProperty("os.arch").equals("amd64"), "the stubs are those of x86-64");
        SplittableRandom random = Samples.seeded();
        long count = Samples.count(200_000), answered = 0;
        double needed = 0;
        for (long n = 0; n < count; n++) {
            Pair at = region.arguments.apply(random);
            answered += Double.isNaN(region.estimate.of(at.first(), at.second(), Estimates.UNIT)) ? 0 : 1;
            while (region.isWrong(at.first(), at.second(), needed)) {
                needed += 0.01;
                assertTrue(needed <= MOST_NEEDED, "the margin is too small for " + at);
            }
        }
        System.out.printf("%s: %.0f%% of the margin is needed, and %.1f%% of the arguments go to the routine%n",
                region, 100 * needed, 100 - 100.0 * answered / count);
        assertTrue(answered >= region.leastAnswered * count, answered + " of " + count + " are answered");
    }
}
