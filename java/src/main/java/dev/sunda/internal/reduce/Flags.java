package dev.sunda.internal.reduce;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** A byte for each item, since lanes can store those side by side. Java reads them as bits, with few branches. */
public final class Flags {
    /** Multiplying by it moves the lowest bits of eight bytes into the highest byte. */
    private static final long GATHER = 0x0102_0408_1020_4080L, LOWEST = 0x0101_0101_0101_0101L;

    /** It has a multiple of 64. */
    public final byte[] bytes;
    private final ByteBuffer view;

    public Flags(int size) {
        bytes = new byte[size + Long.SIZE - 1 & -Long.SIZE];
        view = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** One bit of each of the 64 from a multiple of 64 on. */
    public long word(int start, int bit) {
        long word = 0;
        for (int offset = 0; offset < Long.SIZE; offset += Long.BYTES) {
            word |= (view.getLong(start + offset) >>> bit & LOWEST) * GATHER >>> Long.SIZE - Byte.SIZE << offset;
        }
        return word;
    }

    /** The bits of such a word that are those of {@code from} to {@code to - 1}. */
    public static long within(int start, int from, int to) {
        long word = from > start ? -1L << from - start : -1;
        return to - start < Long.SIZE ? word & ~(-1L << to - start) : word;
    }
}
