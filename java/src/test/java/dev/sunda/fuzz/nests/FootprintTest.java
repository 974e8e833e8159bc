package dev.sunda.fuzz.nests;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.behaviour.harness.Case;
import java.util.Map;
import java.util.function.ObjIntConsumer;
import org.junit.jupiter.api.Test;

/** The generated nests are judged by their footprints, so those must be right. */
class FootprintTest {
    private static final int ITEMS = 2;

    private Data data;

    private Footprint of(ObjIntConsumer<int[]> body) {
        data = new Data(new Data.Recipe(Map.of(), Data.Twist.NONE, 1));
        data.expect(1);
        int[] array = data.indices(1, 5);
        return new Footprint(Case.of(ITEMS, item -> body.accept(array, item)), data);
    }

    @Test
    void itemsRaceOnlyIfOneWritesWhatAnotherTouches() {
        assertFalse(of((a, i) -> a[Footprint.write(a, i)] = a[Footprint.read(a, 4)] + a[Footprint.read(a, i)]).hasRace);
        assertTrue(of((a, i) -> a[Footprint.write(a, 0)] = i).hasRace);
        assertTrue(of((a, i) -> a[Footprint.write(a, i)] = a[Footprint.read(a, 0)]).hasRace);
        assertTrue(of((a, i) -> a[Footprint.write(a, i)] = a[Footprint.read(a, 1)]).hasRace);
    }

    @Test
    void anItemsShareIsWhatItWroteBeforeItFailed() {
        Footprint footprint = of((a, i) -> {
            for (int k = 0; k < 3; k++) a[Footprint.write(a, 2 * k + i)] = 10 * (i + 1) + k;
        });
        assertEquals(1, footprint.firstFailure);
        assertArrayEquals(new Object[][] {{new int[] {10, 11, 12}}, {new int[] {20, 21}}}, footprint.byItem(data));
    }
}
