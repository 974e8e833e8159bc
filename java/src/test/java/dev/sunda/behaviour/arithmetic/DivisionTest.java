package dev.sunda.behaviour.arithmetic;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Primitive;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Tag;

/** Lanes divide through doubles and multiplications, which go wrong first next to a multiple of the divisor. */
@Tag("behaviour")
@Tag("every-device")
class DivisionTest extends CaseSuite {
    private static final int PAIRS = 4000;

    /** Dividends and then divisors, of so many bits. */
    private static long[][] nearMultiples(int bits, long fixedDivisor) {
        SplittableRandom random = new SplittableRandom(bits);
        Primitive type = bits == 64 ? Primitive.LONG : Primitive.INT;
        long[][] pairs = new long[2][PAIRS];
        for (int k = 0; k < PAIRS; k++) {
            long edge = ((Number) type.edge(random.nextInt(64))).longValue();
            long divisor = k % 3 == 0 ? edge : random.nextLong() >> 64 - bits + random.nextInt(bits);
            pairs[1][k] = divisor = fixedDivisor != 0 ? fixedDivisor : divisor == 0 ? 1 : divisor;
            long whole = k % 5 == 0 ? ((Number) type.edge(k / 5)).longValue() : random.nextLong() >> 64 - bits + k % 7;
            pairs[0][k] = k % 10 == 0 ? whole : whole - whole % divisor + random.nextInt(3) - 1;
        }
        return pairs;
    }

    static Case longsByEachOther() {
        long[][] pairs = nearMultiples(64, 0);
        long[] a = pairs[0], b = pairs[1], quotients = new long[PAIRS];
        return Case.of(PAIRS, i -> quotients[i] = a[i] / b[i], quotients);
    }

    static Case intsByEachOther() {
        long[][] pairs = nearMultiples(32, 0);
        long[] a = pairs[0], b = pairs[1];
        int[] quotients = new int[PAIRS];
        return Case.of(PAIRS, i -> quotients[i] = (int) a[i] / (int) b[i], quotients);
    }

    static Case byWhatAllItemsShare(int n) {
        long divisor = (n % 2 == 0 ? -1 : 1) * (n == 1 ? 1 : 3L * n * n + 1);
        long[] longs = nearMultiples(64, divisor)[0], ints = nearMultiples(32, divisor)[0];
        long[] wide = new long[PAIRS], narrow = new long[PAIRS];
        return Case.of(PAIRS, i -> {
            wide[i] = longs[i] / divisor;
            narrow[i] = (int) ints[i] / (int) divisor;
        }, wide, narrow);
    }

    static Case longsByConstants() {
        long[] sevens = nearMultiples(64, 7)[0], primes = nearMultiples(64, 1_000_000_007)[0];
        long[] huge = nearMultiples(64, Long.MAX_VALUE)[0], out = new long[5 * PAIRS];
        return Case.of(PAIRS, i -> {
            out[i] = sevens[i] / 7;
            out[PAIRS + i] = primes[i] % 1_000_000_007;
            out[2 * PAIRS + i] = huge[i] / Long.MAX_VALUE;
            out[3 * PAIRS + i] = sevens[i] / ((1L << 62) + 1);
            out[4 * PAIRS + i] = sevens[i] % 4 == 0 ? sevens[i] / 3 : sevens[i] % 4;
        }, out);
    }
}
