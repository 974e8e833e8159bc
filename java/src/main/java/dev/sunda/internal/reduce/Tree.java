package dev.sunda.internal.reduce;

/**
 * Operations that only compiled code has, by which the items of a block combine their values. The compiler knows them
 * by name. A body that uses them must never run on the JVM, so it may be launched only tentatively.
 */
final class Tree {
    /** As {@code abi::FOLD}: a block is 2 to this power consecutive items. */
    static final int BLOCK_BITS = 8;

    /** Which operand is meant. */
    static final int LEFT = 0, RIGHT = 1;

    static native int anInt(int item, int side);

    static native long aLong(int item, int side);

    static native float aFloat(int item, int side);

    static native double aDouble(int item, int side);

    /**
     * Combines the values of the item's block.
     *
     * @param combined the operator's result for the two operands above, from which the compiler learns the operator
     * @return the block's total, if the item {@link #hasTotal}
     */
    static native int fold(int value, int combined);

    static native long fold(long value, long combined);

    static native float fold(float value, float combined);

    static native double fold(double value, double combined);

    static native boolean hasTotal(int item);

    private Tree() {}
}
