package dev.sunda.fuzz;

/**
 * What one program may use. Each is left out of many programs, so that it does not hide faults in the rest.
 *
 * @param fails whether checks outside any {@code try} fail in some launches
 * @param leaves whether one item may reach code that only the JVM can run
 */
record Features(boolean objects, boolean fails, boolean catches, boolean leaves, boolean recurs) {
    static Features draw(Dice dice) {
        return new Features(dice.below(5) < 3, dice.oneIn(4), dice.oneIn(6), dice.oneIn(4), dice.oneIn(4));
    }
}
