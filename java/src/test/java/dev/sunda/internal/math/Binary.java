package dev.sunda.internal.math;

import static dev.sunda.internal.math.Samples.FINITE;
import static dev.sunda.internal.math.Samples.POSITIVE;
import static dev.sunda.internal.math.Samples.anyOf;
import static dev.sunda.internal.math.Samples.binades;
import static dev.sunda.internal.math.Samples.near;
import static dev.sunda.internal.math.Samples.signed;
import static dev.sunda.internal.math.Samples.uniform;

import dev.sunda.internal.math.Samples.Source;
import java.math.BigDecimal;
import java.util.SplittableRandom;
import java.util.function.BiFunction;
import java.util.function.DoubleBinaryOperator;
import java.util.function.Function;

/** The functions of two arguments, as {@link Unary} has those of one. */
enum Binary {
    ATAN2(DeviceMath::atan2, StrictMath::atan2, Reference::atan2, 2, Binary::sides),
    HYPOT(DeviceMath::hypot, StrictMath::hypot, Reference::hypot, 1, Binary::sides),
    POW(DeviceMath::pow, StrictMath::pow, Reference::pow, 1, Binary::baseAndExponent);

    record Pair(double first, double second) {}

    private static final Source SIDE =
            signed(anyOf(POSITIVE, binades(-2, 2), near(1), binades(1020, 1024), binades(-1074, -1020)));
    private static final Source SIDE_RATIO =
            signed(anyOf(binades(-60, 60), uniform(0.1, 3), near(0.5), near(1), near(2)));
    private static final Source BASE =
            anyOf(POSITIVE, uniform(0.1, 10), near(1), near(Math.sqrt(2)), binades(-1074, -1020));
    private static final Source LOG_OF_POWER =
            anyOf(uniform(-750, 712), uniform(-746, -700), uniform(700, 711), signed(binades(-55, 4)));

    final DoubleBinaryOperator device;
    final DoubleBinaryOperator jdk;
    final BiFunction<Double, Double, BigDecimal> exact;
    final double bound;
    final Function<SplittableRandom, Pair> arguments;

    Binary(DoubleBinaryOperator device, DoubleBinaryOperator jdk, BiFunction<Double, Double, BigDecimal> exact,
            double bound, Function<SplittableRandom, Pair> arguments) {
        this.device = device;
        this.jdk = jdk;
        this.exact = exact;
        this.bound = bound;
        this.arguments = arguments;
    }

    private static Pair sides(SplittableRandom random) {
        double first = SIDE.applyAsDouble(random);
        double second = first * SIDE_RATIO.applyAsDouble(random);
        boolean related = Double.isFinite(second) && second != 0 && random.nextInt(8) > 0;
        return new Pair(first, related ? second : FINITE.applyAsDouble(random));
    }

    private static Pair baseAndExponent(SplittableRandom random) {
        double base = BASE.applyAsDouble(random);
        double exponent = base == 1 ? 3 : LOG_OF_POWER.applyAsDouble(random) / StrictMath.log(base);
        return random.nextInt(8) == 0 ? new Pair(-base, (long) exponent) : new Pair(base, exponent);
    }
}
