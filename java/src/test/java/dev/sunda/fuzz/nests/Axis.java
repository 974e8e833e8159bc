package dev.sunda.fuzz.nests;

import java.util.LinkedHashSet;
import java.util.Set;

/** One dimension of an operand. It is just as long as its subscripts need, so that one more step is out of bounds. */
final class Axis {
    /** The name of the variable that holds its length. */
    final String name;
    /** The name of the counter that usually walks it. */
    final String usual;
    /** Whether only that counter may, which keeps items apart. */
    final boolean isOwned;
    private final Set<String> limits = new LinkedHashSet<>();

    Axis(String name, String usual, boolean isOwned) {
        this.name = name;
        this.usual = usual;
        this.isOwned = isOwned;
    }

    void reach(String limit) {
        limits.add(limit);
    }

    String length() {
        if (limits.isEmpty()) return "1";
        return isSimple() ? limits.iterator().next() : "Data.max(" + String.join(", ", limits) + ")";
    }

    /** Whether its length is one size or one constant, which the program then uses in place of its name. */
    boolean isSimple() {
        return limits.isEmpty() || limits.size() == 1 && limits.iterator().next().matches("\\w+");
    }
}
