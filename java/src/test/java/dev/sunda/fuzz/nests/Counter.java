package dev.sunda.fuzz.nests;

/**
 * A variable that subscripts may use.
 *
 * @param least it is never below this
 * @param limit it is always below this, which is an expression in the launch's sizes
 * @param atMost an outer counter that it never exceeds, or null
 */
record Counter(String name, int least, String limit, Counter atMost) {
    Counter(String name, String limit) {
        this(name, 0, limit, null);
    }

    static String plus(String sum, int term) {
        return term == 0 ? sum : sum + (term < 0 ? " - " : " + ") + Math.abs(term);
    }

    /** Makes it safe as a factor. */
    static String enclosed(String expression) {
        return expression.contains(" ") ? "(" + expression + ")" : expression;
    }
}
