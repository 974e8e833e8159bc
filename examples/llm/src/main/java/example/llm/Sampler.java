package example.llm;

import dev.sunda.Sunda;
import java.util.SplittableRandom;

/**
 * Chooses tokens with one reduction each, so that its result is all that comes back from a GPU. It uses the Gumbel-max
 * trick: the greatest of the logits, each with Gumbel noise added, is a draw from their softmax.
 */
final class Sampler {
    private final float temperature;
    private final SplittableRandom seeds;

    /** At a temperature of 0 it takes the likeliest token, and of equals the first. */
    Sampler(float temperature, long seed) {
        this.temperature = temperature;
        seeds = new SplittableRandom(seed);
    }

    int choose(float[] logits) {
        long seed = seeds.nextLong();
        float spread = temperature;
        long best = spread == 0
                ? Sunda.reduceLong(logits.length, Long.MIN_VALUE, i -> ranked(logits[i], i), Math::max)
                : Sunda.reduceLong(logits.length, Long.MIN_VALUE,
                        i -> ranked(logits[i] + spread * gumbel(seed + i), i), Math::max);
        return Integer.MAX_VALUE - (int) best;
    }

    /** A number that orders as the score does, and holds the token in its low half. */
    private static long ranked(float score, int token) {
        int bits = Float.floatToRawIntBits(score);
        return (long) (bits < 0 ? Integer.MIN_VALUE - bits : bits) << 32 | Integer.MAX_VALUE - token;
    }

    private static float gumbel(long seed) {
        return (float) -Math.log(-Math.log(new SplittableRandom(seed).nextDouble()));
    }
}
