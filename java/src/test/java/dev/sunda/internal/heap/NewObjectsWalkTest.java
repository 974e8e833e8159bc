package dev.sunda.internal.heap;

import static dev.sunda.internal.heap.Plan.known;
import static dev.sunda.internal.heap.Walk.INTERLEAVED;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.sunda.OffloadException;
import dev.sunda.internal.heap.Schema.Access;
import dev.sunda.internal.heap.Schema.Sort;
import java.util.Arrays;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Windows, and the objects that a kernel allocated. */
class NewObjectsWalkTest {
    private static final int LINK = 0, BOOLEANS = 1, LINKS = 2;

    private static final class Link {
        final Link next;
        final double weight;

        Link() {
            throw new AssertionError("no constructor may run");
        }
    }

    private final Plan plan = new Plan();
    private final Object[] out = new Object[2];
    private final int zone = plan.zone(false, false, null, known(Link.class, boolean[].class, Link[].class));
    private final int elements =
            plan.elements(plan.root(plan.zone(), out), Kind.REFERENCE, new Access(false, WriteBack.STORE, zone));
    private final int next = plan.field(zone, Link.class, "next", new Access(false, null, zone));
    private final int weight = plan.field(zone, Link.class, "weight", Access.NONE);
    private final int classes = plan.supply(Sort.CLASSES, zone), firstNew = plan.supply(Sort.FIRST_NEW, zone);
    private final int lengths = plan.supply(Sort.LENGTHS, zone), starts = plan.supply(Sort.STARTS, zone);
    private final int bytes = plan.arena(zone, Kind.BYTE, Schema.NO_ZONE);
    private final int references = plan.arena(zone, Kind.REFERENCE, zone);
    private final int blockMask = plan.supply(Sort.BLOCK_MASK, Schema.NO_ZONE);

    @BeforeAll
    static void loadLibrary() {
        Plan.loadLibrary();
    }

    private int allocate(int place, int type) {
        int number = plan.word(firstNew) + place;
        plan.ints(classes)[number] = type;
        return number;
    }

    private int allocateArray(int place, int type, int start, int length) {
        int number = allocate(place, type);
        plan.ints(starts)[number] = start;
        plan.ints(lengths)[number] = length;
        return number;
    }

    private void store(int index, int number) {
        plan.backing(elements, 1).ints()[index] = number;
    }

    @Test
    void aLongRingOfNewObjectsIsMadeOnceAndWithoutStack() {
        int count = 200_000;
        plan.walkWithBudget(INTERLEAVED, count / INTERLEAVED, 0);
        for (int place = 0; place < count; place++) {
            int number = allocate(place, LINK);
            plan.ints(next)[number] = plan.word(firstNew) + (place + 1) % count;
            plan.buffer(weight).longs()[number] = Double.doubleToRawLongBits(place);
        }
        store(0, plan.word(firstNew));
        store(1, plan.word(firstNew) + 1);
        plan.walk.writeBack();
        Link link = (Link) out[0];
        for (int place = 0; place < count; place++, link = link.next) {
            assertEquals(place, link.weight);
        }
        assertSame(out[0], link);
        assertSame(out[1], link.next);
    }

    @Test
    void newArraysTakeTheirElementsFromInterleavedPlaces() {
        plan.walkWithBudget(1, 3, 4);
        int flags = allocateArray(0, BOOLEANS, 5, 3), links = allocateArray(1, LINKS, 2, 2), link = allocate(2, LINK);
        byte[] arena = (byte[]) plan.buffer(bytes).array;
        Arrays.fill(arena, (byte) 1);
        arena[5 + INTERLEAVED] = 0;
        plan.ints(references)[2 + INTERLEAVED] = link;
        store(0, flags);
        store(1, links);
        plan.walk.writeBack();
        assertArrayEquals(new boolean[] {true, false, true}, (boolean[]) out[0]);
        assertArrayEquals(new Object[] {null, plan.walk.object(zone, link)}, (Link[]) out[1]);
    }

    @Test
    void anExitsObjectsJoinThoseThatWereWrittenBack() {
        plan.walkWithBudget(1, 2, 0);
        int stored = allocate(0, LINK), inFrame = allocate(1, LINK);
        plan.ints(next)[inFrame] = stored;
        store(0, stored);
        plan.walk.writeBack();
        Object written = out[0];
        out[0] = null;
        assertSame(written, ((Link) plan.walk.object(zone, inFrame)).next);
        assertSame(plan.walk.object(zone, inFrame), plan.walk.object(zone, inFrame));
    }

    @ParameterizedTest
    @CsvSource({"9, 0, 0", "1, 0, -1", "1, -1, 1", "1, 0, 2", "2, 16, 1"})
    void anObjectOfNoKnownClassOrOutsideTheArenaIsRefused(int type, int start, int length) {
        plan.walkWithBudget(1, 1, 1);
        store(0, allocateArray(0, type, start, length));
        assertThrows(OffloadException.class, plan.walk::writeBack);
        assertNull(out[0]);
    }

    /** A new object takes 24 bytes here, and an element 5. */
    @ParameterizedTest
    @CsvSource({"1, 1, 0, 16", "17, 1, 0, 32", "64, 1, 0, 64", "2147483647, 1, 0, 262144", "9999, 2, 1000, 1024",
        "9999, 1, 200000, 16"})
    void aWindowIsAPowerOfTwoThatSuitsTheItemsAndTheBudget(int items, int objects, int units, int window) {
        plan.walkWithBudget(items, objects, units);
        assertEquals(window, plan.walk.window());
        assertEquals(window / INTERLEAVED - 1, plan.word(blockMask));
        assertEquals(plan.word(firstNew) + window * objects, plan.buffer(weight).length);
        assertEquals(window * units, plan.buffer(bytes).length);
    }

    @Test
    void aBudgetThatNoArrayCanHoldIsTooLarge() {
        assertThrows(Unfit.TooLarge.class, () -> plan.walkWithBudget(1, 1, 1 << 27));
    }
}
