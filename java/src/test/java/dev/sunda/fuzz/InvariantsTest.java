package dev.sunda.fuzz;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Random;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

/** What no plain loop can judge is judged by invariants, and these must be able to fail. */
class InvariantsTest {
    @Test
    void drawingAgainOnADetourIsNoticed() {
        Random random = new Random(1);
        Draws.assertFair(random.doubles(2000).toArray());
        double[] redrawn = random.doubles(2000).map(draw -> draw < Draws.CHANCE ? random.nextDouble() : draw).toArray();
        assertThrows(AssertionError.class, () -> Draws.assertFair(redrawn));
    }

    @Test
    void aStoreToTheNeighboursElementIsNoticed() {
        int[] array = new int[2];
        Neighbour neighbour = new Neighbour();
        neighbour.lend(array, index -> index == 0);
        AtomicReference<Thread> thread = new AtomicReference<>();
        AssertionError noticed = assertThrows(AssertionError.class, () -> neighbour.during(work -> {
            thread.set(new Thread(work));
            thread.get().start();
        }, () -> {
            while (thread.get().isAlive()) array[0] = 1000;
        }));
        assertTrue(noticed.getMessage().startsWith("an element that only another thread writes"), noticed::getMessage);
    }
}
