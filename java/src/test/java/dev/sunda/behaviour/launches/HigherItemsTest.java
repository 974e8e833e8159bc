package dev.sunda.behaviour.launches;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.OnEveryDevice;
import java.util.Arrays;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Tag;

/** The items above one that throws need not start, but those that do must end. */
@Tag("behaviour")
@Tag("every-device")
class HigherItemsTest {
    @OnEveryDevice
    void anItemThatHasBegunRunsItsFinallyBlock(Device device) {
        int[] begun = new int[64], ended = new int[64], few = new int[3];
        Throwable thrown = assertThrows(ArrayIndexOutOfBoundsException.class, () -> device.select(false, () ->
                Sunda.forEach(begun.length, i -> {
                    begun[i]++;
                    try {
                        if (i == 3 || i == 7) few[i] = 1;
                        if (i == 5 || i == 6) Thread.yield();
                    } finally {
                        ended[i]++;
                    }
                })));
        assertEquals("Index 3 out of bounds for length 3", thrown.getMessage());
        assertEquals(1, ended[3]);
        assertArrayEquals(begun, ended);
    }

    private static int depth(int k) {
        return k == 0 ? 0 : 3 * depth(k - 1) + 1;
    }

    /** The launches before the last let the device hand back as many items at once as it ever will. */
    @OnEveryDevice
    void soDoesEachOfVeryManyThatRecurseEndlessly(Device device) throws Exception {
        int[] begun = new int[1200], ended = new int[begun.length], depths = new int[begun.length];
        IntConsumer body = i -> {
            begun[i]++;
            try {
                if (depths[i] == 1) Thread.yield();
                depths[i] += depth(depths[i]) & 0x100;
            } finally {
                ended[i]++;
            }
        };
        depths[0] = 1;
        for (int launch = 0; launch < 12; launch++) device.select(false, () -> Sunda.forEach(depths.length, body));
        Arrays.fill(depths, -1);
        var launch = new FutureTask<>(() -> device.select(false, () -> Sunda.forEach(depths.length, body)), null);
        new Thread(null, launch, "small stack", 256 << 10).start();
        assertInstanceOf(StackOverflowError.class, assertThrows(ExecutionException.class, launch::get).getCause());
        assertArrayEquals(begun, ended);
    }

    private static void release(int[] held, int item) {
        held[item] = 0;
    }

    @OnEveryDevice
    void anItemOnAPathThatEndsInThrowGetsThere(Device device) {
        int[] held = new int[64];
        Throwable thrown = assertThrows(IllegalStateException.class, () -> device.forEach(held.length, i -> {
            held[i] = 1;
            if (i % 4 == 3) {
                release(held, i);
                throw new IllegalStateException("item " + i);
            }
            held[i] = 0;
        }));
        assertEquals("item 3", thrown.getMessage());
        assertArrayEquals(new int[held.length], held);
    }
}
