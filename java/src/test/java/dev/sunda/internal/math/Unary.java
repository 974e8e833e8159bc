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
import java.util.function.DoubleFunction;
import java.util.function.DoubleUnaryOperator;

/** The functions of one argument: three implementations, the Javadoc's bound in ulps, and where to sample. */
enum Unary {
    SIN(DeviceMath::sin, StrictMath::sin, Reference::sin, 1, angles()),
    COS(DeviceMath::cos, StrictMath::cos, Reference::cos, 1, angles()),
    TAN(DeviceMath::tan, StrictMath::tan, Reference::tan, 1, angles()),
    ASIN(DeviceMath::asin, StrictMath::asin, Reference::asin, 1, sines()),
    ACOS(DeviceMath::acos, StrictMath::acos, Reference::acos, 1, sines()),
    ATAN(DeviceMath::atan, StrictMath::atan, Reference::atan, 1,
            signed(anyOf(POSITIVE, binades(-30, 60), uniform(0, 3), near(0.5), near(1), near(2)))),
    EXP(DeviceMath::exp, StrictMath::exp, Reference::exp, 1, exponents()),
    EXPM1(DeviceMath::expm1, StrictMath::expm1, Reference::expm1, 1, exponents()),
    LOG(DeviceMath::log, StrictMath::log, Reference::log, 1, positives()),
    LOG10(DeviceMath::log10, StrictMath::log10, Reference::log10, 1, positives()),
    LOG1P(DeviceMath::log1p, StrictMath::log1p, Reference::log1p, 1,
            anyOf(POSITIVE, signed(binades(-60, 0)), uniform(-1, 2), binades(0, 60), signed(belowOne()))),
    SINH(DeviceMath::sinh, StrictMath::sinh, Reference::sinh, 2.5, signed(exponents())),
    COSH(DeviceMath::cosh, StrictMath::cosh, Reference::cosh, 2.5, signed(exponents())),
    TANH(DeviceMath::tanh, StrictMath::tanh, Reference::tanh, 2.5, exponents()),
    CBRT(DeviceMath::cbrt, StrictMath::cbrt, Reference::cbrt, 1, signed(positives()));

    final DoubleUnaryOperator device;
    final DoubleUnaryOperator jdk;
    final DoubleFunction<BigDecimal> exact;
    final double bound;
    final Source arguments;

    Unary(DoubleUnaryOperator device, DoubleUnaryOperator jdk, DoubleFunction<BigDecimal> exact, double bound,
            Source arguments) {
        this.device = device;
        this.jdk = jdk;
        this.exact = exact;
        this.bound = bound;
        this.arguments = arguments;
    }

    private static Source angles() {
        return anyOf(FINITE, uniform(-8, 8), signed(binades(-30, 30)), near(Math.PI / 4), near(Math.PI / 2),
                near(Trigonometric.SHORT_REDUCTION_LIMIT), random -> random.nextInt(1, 1 << 25) * (Math.PI / 4));
    }

    private static Source sines() {
        return signed(anyOf(uniform(0, 1), near(0.5), belowOne(), binades(-60, 0), binades(-1074, 0)));
    }

    private static Source belowOne() {
        Source gap = binades(-53, -1);
        return random -> 1 - gap.applyAsDouble(random);
    }

    private static Source exponents() {
        return anyOf(uniform(-2, 2), uniform(-40, 40), uniform(-750, 712), signed(binades(-60, 0)),
                signed(binades(-1074, 0)), signed(near(Math.log(2) / 2)), uniform(707, 711), uniform(-746, -707));
    }

    private static Source positives() {
        return anyOf(POSITIVE, uniform(0.25, 4), near(1), near(Math.sqrt(2)), near(Math.sqrt(0.5)),
                binades(-1074, -1020));
    }
}
