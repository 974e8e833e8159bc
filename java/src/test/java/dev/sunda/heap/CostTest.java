package dev.sunda.heap;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.behaviour.harness.Device;
import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.Map;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Test;

/** A launch costs what its items touch. The heap that it takes shows that, where a clock could not. */
class CostTest {
    private static final Device CPU = InPlaceSuite.CPU;
    private static final int ITEMS = 1000, LARGE = 200_000, LITTLE_BYTES = 4096;

    /** The least of a few launches, the first of which compiles. */
    private static long bytesOf(Device device, IntConsumer body) {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long least = Long.MAX_VALUE;
        for (int launch = 0; launch < 3; launch++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            device.forEach(ITEMS, body);
            least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
        }
        return least;
    }

    private static void assertAtMost(long bytes, IntConsumer body) {
        long taken = bytesOf(CPU, body);
        assertTrue(taken <= bytes, taken + " bytes");
    }

    @Test
    void aFewRowsOfALargeTableTakeNoHeap() {
        double[][] table = new double[LARGE][4];
        assertAtMost(LITTLE_BYTES, i -> table[199 * i][1] += i);
        assertEquals(3 * 999, table[199 * 999][1]);
    }

    @Test
    void norDoAFewEntriesOfALargeMap() {
        Map<Integer, Integer> map = new HashMap<>();
        for (int key = 0; key < LARGE; key++) map.put(key, -key);
        int[] out = new int[ITEMS];
        assertAtMost(LITTLE_BYTES, i -> out[i] = map.get(199 * i));
        assertEquals(-199 * 999, out[999]);
    }

    @Test
    void storesTakeHeapInProportionToWhatIsStored() {
        Node[] nodes = Node.lists(LARGE);
        assertAtMost(200 * ITEMS, i -> nodes[199 * i].next = new Node(i, nodes[199 * i].next));
        assertEquals(-199 * 999, nodes[199 * 999].next.next.next.next.value);
    }

    /** Java would need tables as large as the objects to make them. */
    @Test
    void workersMakeTheObjectsThatAreStored() {
        long[][] out = new long[ITEMS][];
        assertAtMost(56 * ITEMS, i -> out[i] = new long[] {i, -i, 7});
        assertEquals(-999, out[999][1]);
    }
}
