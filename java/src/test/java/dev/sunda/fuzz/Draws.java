package dev.sunda.fuzz;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;

/**
 * Random draws in generated programs. An item whose draw is below a chance p takes a detour, on which a device gives
 * it up or starts it again. If that made it draw again, only a share of p squared would end with such a draw.
 *
 * <p>Each check here fails a right product less than once in 10^12 times.
 */
public final class Draws {
    /** The value of a map that stores nothing. The low half of the sum counts the detours, and the rest is exact. */
    public static final String TALLY = "((long) h << 32) + (drawn < chance ? 1 : 0)";

    /** It is below the share of hand-backs at which a lambda moves to the JVM. */
    static final double CHANCE = 1.0 / 32;

    /** The negated logarithm of the false alarms' rate, with both tails. */
    private static final double SURPRISE = Math.log(2e12);

    /** A method that returns its argument: from the JVM, from a handler, from a large array or from a deep stack. */
    public static String detour(Dice dice) {
        return dice.pick("static synchronized double detour(double d) { return d; }\n", """
                static double detour(double d) {
                    try { return 1 / (int) d; } catch (ArithmeticException e) { return d; }
                }
                """, """
                static double detour(double d) {
                    double[] room = new double[2000 + (int) (d * 999)];
                    room[(int) (d * 999)] = d;
                    return room[room.length - 2000];
                }
                """, """
                static double detour(double d) { return deep(d, 500); }
                static double deep(double d, int left) { return left == 0 ? d : Math.max(deep(d, left - 1), -left); }
                """);
    }

    /** @param draws what each item of one launch drew */
    static void assertFair(double[] draws) {
        double[] sorted = draws.clone();
        Arrays.sort(sorted);
        assertTrue(sorted[0] >= 0 && sorted[sorted.length - 1] < 1, "an item has no draw from 0 to 1");
        // Some thousands of draws of 52 bits hold one pair about once in 10^8 times, and two pairs never.
        long repeats = draws.length - Arrays.stream(sorted).distinct().count();
        assertTrue(repeats <= 1, repeats + " items have another's draw");
        for (double chance : new double[] {CHANCE, 0.5}) {
            assertLikely(Arrays.stream(draws).filter(draw -> draw < chance).count(), draws.length, chance);
        }
    }

    /** By Chernoff's bound, a binomial tail is at most e to the minus trials times the relative entropy. */
    static void assertLikely(long hits, long trials, double chance) {
        double surprise = term(hits, trials * chance) + term(trials - hits, trials * (1 - chance));
        assertTrue(surprise < SURPRISE, () -> "%d of %d draws are below %s, where %.0f are expected"
                .formatted(hits, trials, chance, trials * chance));
    }

    private static double term(long count, double expected) {
        return count == 0 ? 0 : count * Math.log(count / expected);
    }

    private Draws() {}
}
