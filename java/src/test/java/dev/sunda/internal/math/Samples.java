package dev.sunda.internal.math;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;

/** Arguments for the tests. */
final class Samples {
    /** Draws one argument. */
    interface Source extends ToDoubleFunction<SplittableRandom> {}

    private static final int SCALE = Integer.getInteger("sunda.test.scale", 1);

    /** Zeros, infinities, NaN, the ends of each range, and integers of both parities, with both signs. */
    static final double[] SPECIAL = DoubleStream.of(
                    0, Double.MIN_VALUE, 2 * Double.MIN_VALUE, 3 * Double.MIN_VALUE, 1e-310,
                    Math.nextDown(Double.MIN_NORMAL), Double.MIN_NORMAL, 1e-200, 0x1p-54, 0.25, Math.nextDown(0.5), 0.5,
                    Math.nextDown(1.0), 1, Math.nextUp(1.0), 1.5, 2, 2.5, 3, 4, 710, 711, 746, 1023, 1024, 1074, 1075,
                    0x1p31, 0x1p51 + 0.5, 0x1p52 + 1, 0x1p53 - 1, 0x1p53, 0x1p63, 1e200, 0x1p1023, Double.MAX_VALUE,
                    Double.POSITIVE_INFINITY, Double.NaN)
            .flatMap(x -> DoubleStream.of(x, -x))
            .toArray();

    /** The exponents for which pow has formulas of their own. */
    static final double[] SHORTCUTS = {0.5, 1.5, 2, 3, 4};

    /** Any finite positive double, with every exponent equally likely. */
    static final Source POSITIVE = random -> Double.longBitsToDouble(random.nextLong(1, Bits.EXPONENT));

    static final Source FINITE = signed(POSITIVE);

    static SplittableRandom seeded() {
        return new SplittableRandom(20_240_229);
    }

    /** Scales a sample count by the system property {@code sunda.test.scale}. */
    static long count(int usual) {
        return (long) usual * SCALE;
    }

    static Source uniform(double low, double high) {
        return random -> random.nextDouble(low, high);
    }

    /** Positive numbers from 2^low to 2^high, with every exponent equally likely. */
    static Source binades(int low, int high) {
        return random -> Math.scalb(1 + random.nextDouble(), random.nextInt(low, high));
    }

    static Source signed(Source source) {
        return random -> source.applyAsDouble(random) * (random.nextBoolean() ? 1 : -1);
    }

    /** Numbers on both sides of {@code centre}, from one ulp away to an eighth of it. */
    static Source near(double centre) {
        Source offset = signed(binades(-53, -3));
        return random -> centre + centre * offset.applyAsDouble(random);
    }

    static Source anyOf(Source... sources) {
        return random -> sources[random.nextInt(sources.length)].applyAsDouble(random);
    }

    /**
     * For each exponent, a double that is very close to a multiple of pi / 2: its significand is the last
     * denominator below 2^53 in the continued fraction of 2^exponent / (pi / 2).
     */
    static List<Double> closestToQuadrants() {
        BigInteger one = BigInteger.ONE.shiftLeft(1200);
        BigInteger quadrant = Reference.HALF_PI.multiply(new BigDecimal(one)).toBigInteger();
        List<Double> found = new ArrayList<>();
        for (int exponent = -52; exponent <= 971; exponent++) {
            BigInteger larger = quadrant;
            BigInteger smaller = one.shiftLeft(exponent).mod(quadrant);
            BigInteger denominator = BigInteger.ZERO;
            BigInteger next = BigInteger.ONE;
            while (next.bitLength() <= 53) {
                BigInteger[] step = larger.divideAndRemainder(smaller);
                larger = smaller;
                smaller = step[1];
                BigInteger following = step[0].multiply(next).add(denominator);
                denominator = next;
                next = following;
            }
            found.add(Math.scalb(denominator.doubleValue(), exponent));
        }
        return found;
    }

    private Samples() {}
}
