package dev.sunda.behaviour.harness;

/** Makes one item of a launch so slow that it must park for the collector, and changes no result. */
public final class Linger {
    private static int slowItem, rounds;
    /** It is even, but no compiler can know that. */
    private static int never = 2;

    /** Returns 0. The caller's references are live across its loop. */
    public static int at(int item) {
        int odd = 1;
        for (int left = item == slowItem ? rounds : 0; left > 0; left--) odd = odd * odd + 2 * left;
        return odd == never ? 1 : 0;
    }

    static void during(int item, int roundsAtEachCall, Runnable launches) {
        slowItem = item;
        rounds = roundsAtEachCall;
        try {
            launches.run();
        } finally {
            rounds = 0;
        }
    }

    private Linger() {}
}
