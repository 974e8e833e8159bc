package dev.sunda.heap;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.behaviour.harness.Collector;
import dev.sunda.behaviour.harness.Device;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntConsumer;
import java.util.function.ObjIntConsumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Lambdas that race with a thread which replaces what they use, and with collections. They may see stale values, but
 * only values that were there, and they may never write outside an array or put an object where its class does not fit.
 */
@Tag("heap")
class RacesTest {
    private static final Device CPU = InPlaceSuite.CPU;
    private static final int SLOTS = 8, ITEMS = 4000, LAUNCHES = 40, CHANGES = 200_000, LONGEST = 40;

    /** Repeats the launch while another thread keeps changing random slots. An item counts what it finds wrong. */
    private static void race(ObjIntConsumer<Random> change, AtomicInteger wrong, IntConsumer body) {
        Random random = new Random(1);
        for (int slot = 0; slot < SLOTS; slot++) change.accept(random, slot);
        InPlaceSuite.assertInPlace(body);
        AtomicBoolean isOver = new AtomicBoolean();
        AtomicLong changes = new AtomicLong();
        CompletableFuture<Void> rival = CompletableFuture.runAsync(() -> {
            while (!isOver.get()) {
                change.accept(random, random.nextInt(SLOTS));
                if (changes.incrementAndGet() % CHANGES == CHANGES / 2) Collector.collect(random.nextInt(4) == 0);
            }
        }, work -> new Thread(work).start());
        try {
            for (int launch = 0; launch < LAUNCHES || changes.get() < 2 * CHANGES && !rival.isDone(); launch++) {
                CPU.forEach(ITEMS, body);
            }
        } finally {
            isOver.set(true);
            rival.join();
        }
        assertEquals(0, wrong.get());
        InPlaceSuite.assertInPlace(body);
        Collector.collect(true);
    }

    private static <T> T published(T object) {
        VarHandle.releaseFence();
        return object;
    }

    /** Each element is the row's length. */
    private static long[] row(Random random) {
        long[] row = new long[random.nextInt(3) == 0 ? 1 : 1 + random.nextInt(LONGEST)];
        Arrays.fill(row, row.length);
        return published(row);
    }

    @Test
    void aRowIsReadWithItsOwnLength() {
        long[][] rows = new long[SLOTS][];
        AtomicInteger wrong = new AtomicInteger();
        race((random, slot) -> rows[slot] = row(random), wrong, i -> {
            long[] row = rows[i % SLOTS], common = rows[0];
            long sum = 0;
            for (long element : row) sum += element - row.length;
            for (long element : common) sum += element - common.length;
            if (sum != 0) wrong.incrementAndGet();
        });
    }

    /** The index comes from one load of the row, and the element from another. */
    @Test
    void aRowThatIsLoadedTwiceIsStillCheckedAndWrittenWithinItsBounds() {
        long[][] rows = new long[SLOTS][];
        AtomicInteger wrong = new AtomicInteger();
        race((random, slot) -> rows[slot] = row(random), wrong, i -> {
            int slot = i % SLOTS;
            try {
                for (int k = 0; k < rows[slot].length; k++) {
                    long element = rows[slot][k];
                    if (element <= k || element > LONGEST) wrong.incrementAndGet();
                    rows[slot][k] = LONGEST;
                }
            } catch (ArrayIndexOutOfBoundsException shorter) {
                // The JVM may throw it too.
            }
        });
    }

    interface Checked {
        boolean isSound();
    }

    record Numbers(int a, int b, int c) implements Checked {
        @Override
        public boolean isSound() {
            return a == -b && c == -1;
        }
    }

    record References(long[] row, Checked inner, String name) implements Checked {
        @Override
        public boolean isSound() {
            return row[row.length - 1] == row.length && inner instanceof Numbers && name.length() == 4;
        }
    }

    private static Object anything(Random random) {
        int value = random.nextInt();
        return switch (random.nextInt(5)) {
            case 0 -> null;
            case 1 -> row(random);
            case 2 -> new References(row(random), new Numbers(1, -1, -1), "name");
            default -> new Numbers(value, -value, -1);
        };
    }

    @Test
    void anObjectIsUsedAsWhatItIsThoughItsSlotChangesClass() {
        Object[] things = new Object[SLOTS];
        AtomicInteger wrong = new AtomicInteger();
        race((random, slot) -> things[slot] = anything(random), wrong, i -> {
            int slot = i % SLOTS;
            try {
                if (things[slot] instanceof Checked checked && !checked.isSound()) wrong.incrementAndGet();
                if (things[0] instanceof long[] row && row[0] != row.length) wrong.incrementAndGet();
                if (things[slot] instanceof References && !((References) things[slot]).inner.isSound()) {
                    wrong.incrementAndGet();
                }
            } catch (ClassCastException | NullPointerException replaced) {
                // The JVM may throw them too.
            }
        });
    }

    @Test
    void anArrayNeverGetsAnElementOfAnotherClass() {
        Object[][] arrays = new Object[SLOTS][];
        Object[][] choices = {new Numbers[1], new Checked[3], new Numbers[5], new Object[2], new Node[4]};
        AtomicInteger wrong = new AtomicInteger();
        race((random, slot) -> arrays[slot] = choices[random.nextInt(random.nextInt(50) == 0 ? 5 : 4)], wrong, i -> {
            try {
                if (i % 64 < SLOTS) arrays[i % SLOTS][arrays[i % SLOTS].length - 1] = new Numbers(i, -i, -1);
            } catch (ArrayStoreException | ArrayIndexOutOfBoundsException refused) {
                // The JVM may throw them too.
            }
        });
        assertArrayEquals(new Node[4], choices[4]);
        assertTrue(((Numbers) choices[2][4]).isSound());
    }

    @Test
    void itemsAndAThreadLinkNewObjectsIntoTheSameLists() {
        Node[] heads = Node.lists(SLOTS);
        AtomicInteger wrong = new AtomicInteger();
        for (Node head : heads) head.next = new Node(1, null);
        race((random, slot) -> heads[slot].next = published(new Node(1, null)), wrong, i -> {
            Node first = heads[i % SLOTS].next;
            int length = 0;
            for (Node at = first; at != null; at = at.next) length++;
            if (length != first.value) wrong.set(1);
            heads[(i + 1) % SLOTS].next = length < LONGEST ? new Node(length + 1, first) : new Node(1, null);
        });
    }
}
