package dev.sunda.internal.stream;

/** A terminal operation on ints or longs whose result no order can change, or a count. */
public enum Total {
    SUM, MIN, MAX, COUNT;

    /** A dropped element counts as 0. The JDK counts a stream that has no filter without running any of its maps. */
    public boolean suits(Chain chain) {
        return chain.isWhole() && (this == SUM || (this == COUNT) == chain.filters() > 0);
    }
}
