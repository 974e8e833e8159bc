package dev.sunda.endurance;

/** Launches a few lambdas over and over, and reports how memory grew after the first fifth, once tuning is over. */
final class ManyLaunches {
    private static final int LAUNCHES = Integer.getInteger("launches"), LAUNCHES_PER_ROUND = 4, ITEMS = 64;
    private static final long STEADY_NANOS = 500_000_000;

    public static void main(String[] arguments) throws Exception {
        Chores chores = new Chores(ITEMS);
        int rounds = LAUNCHES / LAUNCHES_PER_ROUND;
        for (int round = 0; round < rounds / 5 || Facts.compiledLaunches() == 0; round++) chores.all(round);
        Footprint earlier, warm = Footprint.now();
        int spare = 0;
        do {
            earlier = warm;
            for (long end = System.nanoTime() + STEADY_NANOS; System.nanoTime() < end;) chores.all(spare++ % rounds);
            warm = Footprint.now();
        } while (!warm.hasCodeOf(earlier));
        for (int round = rounds / 5; round < rounds; round++) chores.all(round);
        Footprint.now().printGrowthSince(warm);
        Facts.print("launches", Facts.compiledLaunches());
    }
}
