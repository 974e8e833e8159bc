package dev.sunda.behaviour.data;

import static dev.sunda.behaviour.harness.Samples.filled;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Snapshot;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Arrays;
import org.junit.jupiter.api.Tag;

/** {@code BigInteger} and {@code BigDecimal}, of whose code a kernel has only what its items reach. */
@Tag("behaviour")
@Tag("every-device")
class BigNumbersTest extends CaseSuite {
    private static final int N = 203;

    static Case squares() {
        BigInteger[] in = filled(new BigInteger[N], k -> BigInteger.valueOf(1_000_003L * k)), out = new BigInteger[N];
        return Case.of(N, i -> out[i] = in[i].multiply(in[i]), Snapshot.of(() -> Arrays.toString(out))).needingRoom();
    }

    static Case roundedQuotients() {
        long[] out = new long[N];
        return Case.of(N, i -> out[i] = BigDecimal.valueOf(100_000 + i * 611L, 2)
                .divide(BigDecimal.valueOf(12), 2, RoundingMode.HALF_EVEN).longValue(), out);
    }

    static Case aFewProductsOutgrowALong() {
        BigDecimal rate = new BigDecimal("1.0375");
        BigDecimal[] out = new BigDecimal[N];
        return Case.of(N, i -> out[i] = BigDecimal.valueOf(i % 50 == 7 ? Long.MAX_VALUE - i : i, 2).multiply(rate),
                Snapshot.of(() -> Arrays.toString(out))).needingRoom();
    }
}
