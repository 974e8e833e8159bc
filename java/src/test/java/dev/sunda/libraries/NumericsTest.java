package dev.sunda.libraries;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.doubles;
import static dev.sunda.behaviour.harness.Samples.longs;

import com.google.common.math.IntMath;
import com.google.common.math.LongMath;
import com.google.common.primitives.UnsignedLongs;
import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import java.math.RoundingMode;
import org.apache.commons.math3.analysis.interpolation.SplineInterpolator;
import org.apache.commons.math3.analysis.polynomials.PolynomialSplineFunction;
import org.apache.commons.math3.analysis.solvers.BrentSolver;
import org.apache.commons.math3.complex.Complex;
import org.apache.commons.math3.fraction.Fraction;
import org.apache.commons.math3.random.MersenneTwister;
import org.apache.commons.math3.special.Gamma;
import org.apache.commons.math3.stat.descriptive.moment.Variance;
import org.apache.commons.math3.util.ArithmeticUtils;
import org.apache.commons.math3.util.FastMath;
import org.junit.jupiter.api.Tag;

/** Apache Commons Math and Guava, unchanged, inside lambdas. */
@Tag("every-device")
class NumericsTest extends CaseSuite {
    private static final int N = 203;

    static Case fastMath() {
        double[] in = doubles(N), out = new double[3 * N];
        return Case.of(N, i -> {
            out[3 * i] = FastMath.exp(in[i]);
            out[3 * i + 1] = FastMath.log(in[i]);
            out[3 * i + 2] = FastMath.sin(in[i]);
        }, out);
    }

    static Case logGamma() {
        double[] out = new double[N];
        return Case.of(N, i -> out[i] = Gamma.logGamma(i * 0.07), out);
    }

    static Case complexNumbers() {
        double[] in = doubles(N + 1);
        Complex[] out = new Complex[N];
        return Case.of(N, i -> {
            Complex c = new Complex(in[i], in[i + 1]), z = Complex.ZERO;
            for (int k = 0; k < 8 && z.abs() < 50; k++) z = z.multiply(z).add(c);
            out[i] = z.divide(c.conjugate());
        }, (Object) out);
    }

    static Case fractionsUntilOneDividesByZero() {
        Fraction[] out = new Fraction[N];
        return Case.throwing(N, i -> out[i] = new Fraction(i - 150, 12).multiply(new Fraction(9, i + 1)).reciprocal(),
                (Object) out);
    }

    static Case aSharedSpline() {
        PolynomialSplineFunction spline = new SplineInterpolator()
                .interpolate(new double[] {0, 10, 25, 90, 150, N}, new double[] {1, -2, 0.5, 7, 7, -1});
        double[] out = new double[N];
        return Case.of(N, i -> out[i] = spline.value(i + 0.25), out);
    }

    static Case aRootFinderCallsBack() {
        double[] out = new double[N];
        return Case.of(N, i -> out[i] = new BrentSolver().solve(100, x -> x * x * x - x - i - 1, 0, 10), out);
    }

    static Case varianceOfAMersenneTwister() {
        double[] out = new double[40];
        return Case.of(out.length, i -> {
            MersenneTwister random = new MersenneTwister(i);
            Variance variance = new Variance();
            for (int k = 0; k < 3 + i; k++) variance.increment(random.nextDouble());
            out[i] = variance.getResult();
        }, out).needingRoom();
    }

    static Case integerArithmetic() {
        long[] in = longs(N);
        int[] out = new int[N];
        return Case.of(N, i -> {
            long positive = in[i] >>> 1 | 1;
            int h = mix(IntMath.gcd(i, 360), ArithmeticUtils.gcd(positive, 3L * 5 * 7 * 11 * 13));
            h = mix(mix(h, LongMath.sqrt(positive, RoundingMode.HALF_UP)), LongMath.log10(positive, RoundingMode.UP));
            h = mix(mix(h, LongMath.saturatedMultiply(in[i], i)), UnsignedLongs.remainder(in[i], i + 1));
            out[i] = mix(h, IntMath.divide(i - 99, 4, RoundingMode.HALF_EVEN));
        }, out);
    }

    static Case primality() {
        boolean[] out = new boolean[N];
        return Case.of(N, i -> out[i] = LongMath.isPrime((i % 2 == 0 ? 1_000_001L : 1L << 40 | 1) + 2 * i), out);
    }
}
