package dev.sunda.internal.math;

/**
 * What kernels run in place of {@link Math}. The compiler finds a method here by name and descriptor, and inlines its
 * bytecode, so every device gives the same bits. A method with a namesake in {@code Math} keeps that one's contract.
 *
 * <p>Code in this package must not allocate, recurse, throw or write a field, and may call only those JDK methods
 * that the compiler treats as single operations.
 *
 * <p>Lanes skip a rare case only if it has a dozen operations or more. They blend its results at no cost to the common
 * case only if the comparison holds in the common case, hence tests such as {@code !(x <= limit)}.
 */
public final class DeviceMath {
    public static double sin(double x) {
        return Trigonometric.sin(x);
    }

    public static double cos(double x) {
        return Trigonometric.cos(x);
    }

    public static double tan(double x) {
        return Trigonometric.tan(x);
    }

    public static double asin(double x) {
        return InverseTrigonometric.asin(x);
    }

    public static double acos(double x) {
        return InverseTrigonometric.acos(x);
    }

    public static double atan(double x) {
        return InverseTrigonometric.atan(x);
    }

    public static double atan2(double y, double x) {
        return InverseTrigonometric.atan2(y, x);
    }

    public static double exp(double x) {
        return Exponential.exp(x);
    }

    public static double expm1(double x) {
        return Exponential.expm1(x);
    }

    public static double log(double x) {
        return Logarithm.log(x);
    }

    public static double log10(double x) {
        return Logarithm.log10(x);
    }

    public static double log1p(double x) {
        return Logarithm.log1p(x);
    }

    public static double pow(double x, double y) {
        return Power.pow(x, y);
    }

    public static double sinh(double x) {
        return Hyperbolic.sinh(x);
    }

    public static double cosh(double x) {
        return Hyperbolic.cosh(x);
    }

    public static double tanh(double x) {
        return Hyperbolic.tanh(x);
    }

    public static double cbrt(double x) {
        return Roots.cbrt(x);
    }

    public static double hypot(double x, double y) {
        return Roots.hypot(x, y);
    }

    public static double IEEEremainder(double x, double y) {
        return Remainder.nearest(x, y);
    }

    public static int round(float x) {
        return Representation.round(x);
    }

    public static long round(double x) {
        return Representation.round(x);
    }

    public static float ulp(float x) {
        return Representation.ulp(x);
    }

    public static double ulp(double x) {
        return Representation.ulp(x);
    }

    public static float scalb(float x, int n) {
        return Representation.scalb(x, n);
    }

    public static double scalb(double x, int n) {
        return Representation.scalb(x, n);
    }

    /** Java's {@code x % y}. */
    public static float remainder(float x, float y) {
        return Remainder.truncated(x, y);
    }

    /** Java's {@code x % y}. */
    public static double remainder(double x, double y) {
        return Remainder.truncated(x, y);
    }

    /**
     * Scrambles a counter into a uniform number in [0, 1). Advance the counter by an odd constant with irregular bits,
     * such as {@code 0x9e3779b97f4a7c15}: a stride with two equal halves gives poor numbers.
     */
    public static double random(long state) {
        return Scrambler.uniform(state);
    }

    private DeviceMath() {}
}
