package dev.sunda.bench;

/** What a reader needs to know beside a figure. */
final class Machine {
    static String describe() {
        return "JDK " + Runtime.version().feature() + ", " + Runtime.getRuntime().availableProcessors() + " cores";
    }

    private Machine() {}
}
