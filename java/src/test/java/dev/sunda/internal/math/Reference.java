package dev.sunda.internal.math;

import static java.math.BigDecimal.ONE;

import ch.obermuhlner.math.big.BigDecimalMath;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;

/** The functions to 22 digits or more, which is a hundred-thousandth of an ulp. */
final class Reference {
    private static final MathContext DIGITS = new MathContext(28);

    /** For formulas that cancel. Below {@link #LINEAR} a function is its own first term. */
    private static final MathContext MORE_DIGITS = new MathContext(48);

    private static final double LINEAR = 1e-23;
    private static final BigDecimal HALF = new BigDecimal("0.5");
    private static final BigDecimal LN10 = BigDecimalMath.log(BigDecimal.TEN, MORE_DIGITS);
    private static final BigDecimal OVERFLOW = BigDecimal.valueOf(2).pow(1024);

    static final BigDecimal HALF_PI = BigDecimalMath.pi(new MathContext(400)).multiply(HALF);

    /** Returns the error of {@code actual} in ulps of {@code exact}. Infinity stands for 2^1024 and all beyond. */
    static double ulps(double actual, BigDecimal exact) {
        if (Double.isNaN(actual)) {
            return Double.POSITIVE_INFINITY;
        }
        BigDecimal target = exact.min(OVERFLOW).max(OVERFLOW.negate());
        BigDecimal value = Double.isInfinite(actual) ? OVERFLOW.multiply(of(Math.signum(actual))) : of(actual);
        double magnitude = Math.min(target.abs().round(DIGITS).doubleValue(), Double.MAX_VALUE);
        if (of(magnitude).compareTo(target.abs()) > 0) {
            magnitude = Math.nextDown(magnitude);
        }
        return value.subtract(target).abs().divide(of(Math.ulp(magnitude)), MathContext.DECIMAL64).doubleValue();
    }

    static BigDecimal sin(double x) {
        return sine(x, 0);
    }

    static BigDecimal cos(double x) {
        return sine(x, 1);
    }

    static BigDecimal tan(double x) {
        return sin(x).divide(cos(x), DIGITS);
    }

    static BigDecimal asin(double x) {
        return angle(of(x), otherSide(x));
    }

    static BigDecimal acos(double x) {
        return angle(otherSide(x), of(x));
    }

    static BigDecimal atan(double x) {
        return atan2(x, 1);
    }

    static BigDecimal atan2(double y, double x) {
        return angle(of(y), of(x));
    }

    static BigDecimal exp(double x) {
        return exponential(of(x), DIGITS);
    }

    static BigDecimal expm1(double x) {
        return Math.abs(x) < LINEAR ? of(x) : exponential(of(x), MORE_DIGITS).subtract(ONE);
    }

    static BigDecimal log(double x) {
        return logarithm(of(x));
    }

    static BigDecimal log10(double x) {
        return log(x).divide(LN10, DIGITS);
    }

    static BigDecimal log1p(double x) {
        return Math.abs(x) < LINEAR ? of(x) : logarithm(of(x).add(ONE));
    }

    /** A negative {@code x} needs a whole {@code y}. */
    static BigDecimal pow(double x, double y) {
        BigDecimal power = exponential(log(Math.abs(x)).multiply(of(y)), DIGITS);
        return x < 0 && y % 2 != 0 ? power.negate() : power;
    }

    static BigDecimal sinh(double x) {
        return expm1(x).subtract(expm1(-x)).multiply(HALF);
    }

    static BigDecimal cosh(double x) {
        return exp(x).add(exp(-x)).multiply(HALF);
    }

    static BigDecimal tanh(double x) {
        return sinh(x).divide(cosh(x), DIGITS);
    }

    static BigDecimal cbrt(double x) {
        return exponential(log(Math.abs(x)).divide(of(3), DIGITS), DIGITS).multiply(of(Math.signum(x)));
    }

    static BigDecimal hypot(double x, double y) {
        return of(x).round(DIGITS).pow(2).add(of(y).round(DIGITS).pow(2), DIGITS).sqrt(DIGITS);
    }

    /** Returns sin(x + quadrants pi / 2). */
    private static BigDecimal sine(double x, int quadrants) {
        BigDecimal nearest = of(x).divide(HALF_PI, 0, RoundingMode.HALF_EVEN);
        BigDecimal r = of(x).subtract(nearest.multiply(HALF_PI)).round(DIGITS);
        int quadrant = nearest.toBigInteger().intValue() + quadrants;
        BigDecimal value = (quadrant & 1) == 0 ? BigDecimalMath.sin(r, DIGITS) : BigDecimalMath.cos(r, DIGITS);
        return (quadrant & 2) == 0 ? value : value.negate();
    }

    private static BigDecimal otherSide(double x) {
        return ONE.subtract(of(x).pow(2), DIGITS).sqrt(DIGITS);
    }

    /** Rotates the point by the JDK's estimate of its angle. What is left is so small that it equals its tangent. */
    private static BigDecimal angle(BigDecimal y, BigDecimal x) {
        double estimate = StrictMath.atan2(y.doubleValue(), x.doubleValue());
        BigDecimal sin = sin(estimate);
        BigDecimal cos = cos(estimate);
        BigDecimal across = y.multiply(cos).subtract(x.multiply(sin), DIGITS);
        BigDecimal along = x.multiply(cos).add(y.multiply(sin), DIGITS);
        return of(estimate).add(across.divide(along, DIGITS));
    }

    private static BigDecimal exponential(BigDecimal x, MathContext digits) {
        BigDecimal decades = x.divide(LN10, 0, RoundingMode.HALF_EVEN);
        BigDecimal rest = x.subtract(decades.multiply(LN10), digits);
        return BigDecimalMath.exp(rest, digits).scaleByPowerOfTen(decades.intValueExact());
    }

    /** One Newton step from the JDK's estimate, which doubles its digits. */
    private static BigDecimal logarithm(BigDecimal x) {
        boolean nearOne = Math.abs(x.doubleValue() - 1) < 0.5;
        double estimate = nearOne ? StrictMath.log1p(x.subtract(ONE).doubleValue()) : StrictMath.log(x.doubleValue());
        return x.multiply(exponential(of(-estimate), MORE_DIGITS), MORE_DIGITS).subtract(ONE).add(of(estimate));
    }

    private static BigDecimal of(double x) {
        return new BigDecimal(x);
    }

    private Reference() {}
}
