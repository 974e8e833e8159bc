package dev.sunda.behaviour.harness;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Random;

/** Buffers for cases, and their contents as outputs. */
public final class Bytes {
    /** Big-endian, as every new buffer is. The bytes are the same each time, and make no NaN at any offset. */
    public static ByteBuffer direct(int size) {
        return fill(ByteBuffer.allocateDirect(size));
    }

    public static ByteBuffer littleEndian(int size) {
        return direct(size).order(ByteOrder.LITTLE_ENDIAN);
    }

    public static ByteBuffer fill(ByteBuffer buffer) {
        byte[] bytes = new byte[buffer.capacity()];
        new Random(bytes.length).nextBytes(bytes);
        for (int k = 0; k < bytes.length; k++) bytes[k] &= ~0x20;
        return buffer.put(0, bytes);
    }

    /** All of them, whatever the limit. */
    public static Snapshot of(ByteBuffer buffer) {
        return Snapshot.of(() -> {
            byte[] bytes = new byte[buffer.capacity()];
            buffer.duplicate().clear().get(bytes);
            return bytes;
        });
    }

    private Bytes() {}
}
