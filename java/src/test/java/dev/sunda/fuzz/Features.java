package dev.sunda.fuzz;

/**
 * What one program may use. Each is left out of many programs, so that it does not hide faults in the rest.
 *
 * @param stores whether items may write to what they capture
 * @param fails whether checks outside any {@code try} fail in some launches
 * @param draws whether each item calls {@code Math.random}
 * @param big whether each item goes through a {@code CallTree}
 * @param maths whether it calls {@code Math.exp} and its kin, whose bits are the JVM's only under default settings
 * @param shares whether it writes arrays and objects of which a {@link Neighbour} writes other parts
 * @param synchronises whether each item takes part in a {@link Protocol}
 * @param lingers whether it calls {@code Linger.at} among its statements
 * @param tables whether it makes, writes and replaces arrays of references
 */
public record Features(Form form, boolean stores, boolean objects, boolean fails, boolean catches, Leaving leaving,
        boolean recurs, boolean draws, boolean big, boolean maths, boolean shares, boolean synchronises,
        boolean lingers, boolean tables) {
    /** A big program is slow to compile, so one seed in this many has one, and the same share in any range. */
    private static final int BIG_EVERY = 100, FIRST_BIG = 20;

    /** The call of the API that the program makes. */
    public enum Form { LOOP, REDUCTION, SCAN }

    /** Which items reach code that only the JVM can run. */
    public enum Leaving {
        NO_ITEM,
        ONE_ITEM,
        /** As the last thing that they do. */
        EVERY_ITEM,
        /** The same, in the first launch, for the sake of a static initialiser. */
        TO_INITIALISE
    }

    public static Features draw(Dice dice, long seed, Purpose purpose) {
        if (purpose == Purpose.COLLECTIONS) return withObjects(dice);
        boolean isForDefaultSettings = purpose == Purpose.DEFAULT_SETTINGS;
        boolean big = Math.floorMod(seed, BIG_EVERY) == FIRST_BIG;
        Form form = dice.oneIn(4) && !big ? dice.oneIn(4) ? Form.SCAN : Form.REDUCTION : Form.LOOP;
        boolean isScan = form == Form.SCAN;
        boolean stores = form == Form.LOOP || !isScan && dice.oneIn(2);
        boolean draws = !isScan && !big && dice.oneIn(stores ? 10 : 5);
        boolean mayThrow = !isScan && !draws, shares = isForDefaultSettings && stores;
        return new Features(form, stores, stores && dice.below(5) < 3, mayThrow && dice.oneIn(3),
                mayThrow && dice.oneIn(6), leaving(dice, form), dice.oneIn(4), draws, big,
                isForDefaultSettings && dice.oneIn(2), shares, shares && !big && dice.oneIn(6), false, false);
    }

    private static Features withObjects(Dice dice) {
        Form form = dice.oneIn(8) ? Form.REDUCTION : Form.LOOP;
        return new Features(form, true, true, dice.oneIn(3), dice.oneIn(6), leaving(dice, form), dice.oneIn(4),
                false, false, false, false, false, true, dice.oneIn(2));
    }

    private static Leaving leaving(Dice dice, Form form) {
        if (dice.oneIn(form == Form.REDUCTION ? 5 : 30)) {
            return dice.oneIn(2) ? Leaving.EVERY_ITEM : Leaving.TO_INITIALISE;
        }
        return dice.oneIn(4) ? Leaving.ONE_ITEM : Leaving.NO_ITEM;
    }

    /** Whether it is a reduction whose draws show only in its total. See {@link Draws}. */
    public boolean tallies() {
        return draws && !stores;
    }
}
