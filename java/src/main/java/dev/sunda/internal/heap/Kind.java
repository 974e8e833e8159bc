package dev.sunda.internal.heap;

import dev.sunda.internal.memory.Atomics;
import dev.sunda.internal.memory.Memory;

/** The type of a field or of an array's elements. The native library names these by ordinal. */
enum Kind {
    BOOLEAN(boolean.class, 1),
    BYTE(byte.class, 1),
    CHAR(char.class, 2),
    SHORT(short.class, 2),
    INT(int.class, 4),
    LONG(long.class, 8),
    FLOAT(float.class, 4),
    DOUBLE(double.class, 8),
    REFERENCE(Object.class, 4);

    private static final Kind[] ALL = values();

    /** On a device, where a reference is a number. */
    final int bytes;

    final Class<?> arrayClass;
    private final long firstOffset;
    private final long stride;

    Kind(Class<?> type, int bytes) {
        this.bytes = bytes;
        arrayClass = type.arrayType();
        firstOffset = Memory.firstElementOffset(arrayClass);
        stride = Memory.elementStride(arrayClass);
    }

    static Kind numbered(int ordinal) {
        return ALL[ordinal];
    }

    static Kind ofElements(Class<?> arrayClass) {
        for (Kind kind : ALL) {
            if (kind.arrayClass == arrayClass) {
                return kind;
            }
        }
        return REFERENCE;
    }

    /** Whether the instructions for arrays of this kind take the object. Those for bytes take booleans too. */
    boolean isElementOf(Object object) {
        return this == REFERENCE
                ? object instanceof Object[]
                : object != null && object.getClass() == arrayClass || this == BYTE && object instanceof boolean[];
    }

    /** The integer type of the same size. */
    Kind bits() {
        return switch (bytes) {
            case 1 -> BYTE;
            case 2 -> SHORT;
            case 4 -> INT;
            default -> LONG;
        };
    }

    /** The type of a column of such fields. */
    Kind column() {
        return bytes == Long.BYTES ? LONG : INT;
    }

    /** Where an element lies in an array of this kind. */
    long offsetOf(int index) {
        return firstOffset + stride * index;
    }

    /** The raw bits of a primitive, extended as on the operand stack. */
    long load(Object holder, long offset) {
        return switch (bytes) {
            case 1 -> Memory.getByte(holder, offset);
            case 2 -> this == CHAR ? (char) Memory.getShort(holder, offset) : Memory.getShort(holder, offset);
            case 4 -> Memory.getInt(holder, offset);
            default -> Memory.getLong(holder, offset);
        };
    }

    void store(Object holder, long offset, long bits) {
        switch (bytes) {
            case 1 -> Memory.putByte(holder, offset, narrow(bits));
            case 2 -> Memory.putShort(holder, offset, (short) bits);
            case 4 -> Memory.putInt(holder, offset, (int) bits);
            default -> Memory.putLong(holder, offset, bits);
        }
    }

    boolean compareAndSet(Object holder, long offset, long expected, long bits) {
        return switch (bytes) {
            case 1 -> Atomics.compareAndSet(holder, offset, (byte) expected, narrow(bits));
            case 2 -> Atomics.compareAndSet(holder, offset, (short) expected, (short) bits);
            case 4 -> Atomics.compareAndSet(holder, offset, (int) expected, (int) bits);
            default -> Atomics.compareAndSet(holder, offset, expected, bits);
        };
    }

    private byte narrow(long bits) {
        return (byte) (this == BOOLEAN ? bits & 1 : bits);
    }
}
