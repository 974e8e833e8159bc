package dev.sunda.internal.heap;

import static dev.sunda.internal.heap.Plan.read;
import static dev.sunda.internal.heap.Plan.updated;
import static dev.sunda.internal.heap.WriteBack.ADD;
import static dev.sunda.internal.heap.WriteBack.STORE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.OffloadException;
import dev.sunda.internal.heap.Schema.Access;
import dev.sunda.internal.heap.Schema.Sort;
import java.util.Arrays;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Where the elements of arrays go, and how they come back. */
class ArraysWalkTest {
    private static final int LONG = PrimitiveElements.SHORT_BYTES + 1;

    private final Plan plan = new Plan();

    @BeforeAll
    static void loadLibrary() {
        Plan.loadLibrary();
    }

    private int zoneOf(Object... objects) {
        int zone = plan.zone();
        plan.elements(plan.root(plan.zone(), objects), Kind.REFERENCE, read(zone));
        return zone;
    }

    @Test
    void shortArraysShareOneCopyAndLongOnesStayInPlace() {
        double[] longRow = new double[LONG];
        int zone = zoneOf(new double[] {1, 2}, longRow, new int[3], new double[0], "", new double[] {3}, longRow);
        int rows = plan.elements(zone, Kind.DOUBLE, read()), lengths = plan.supply(Sort.LENGTHS, zone);
        plan.walk();
        assertArrayEquals(new long[] {0, 2, LONG, 3, 0, 0, 1, LONG}, plan.entries(lengths));
        assertSame(plan.backing(rows, 1), plan.backing(rows, 6));
        assertEquals(Double.doubleToRawLongBits(3), plan.backing(rows, 6).get(plan.start(rows, 6)));
        assertSame(longRow, plan.backing(rows, 2).array);
        assertSame(plan.backing(rows, 2), plan.backing(rows, 7));
        assertArrayEquals(new int[2], new int[] {plan.ints(rows)[3], plan.ints(rows)[5]});
    }

    @Test
    void onlyTheChangedElementsOfACopyGoBack() {
        byte[] bytes = {1, 2, 3};
        boolean[] flags = {true, false};
        int rows = plan.elements(zoneOf(bytes, flags), Kind.BYTE, updated(STORE));
        plan.walk();
        byte[] copy = (byte[]) plan.backing(rows, 1).array;
        copy[plan.start(rows, 1) + 1] = -9;
        copy[plan.start(rows, 2) + 1] = 1;
        bytes[2] = 8;
        flags[0] = false;
        plan.walk.writeBack();
        assertArrayEquals(new byte[] {1, -9, 8}, bytes);
        assertArrayEquals(new boolean[] {false, true}, flags);
    }

    @Test
    void anInputStaysInPlaceUnderItsOtherNames() {
        int[] shared = {1, 2};
        int rows = plan.elements(zoneOf(new int[1], shared), Kind.INT, updated(STORE));
        plan.walk(null, shared);
        assertEquals(2, plan.ints(rows)[2]);
        assertEquals(STORE, plan.backing(rows, 2).rowWriteBack);
    }

    @Test
    void anArrayThatOneZoneWritesHasTheSamePlaceInAnother() {
        char[] shared = {'a', 'b'};
        int reader = plan.elements(zoneOf(new char[5], shared), Kind.CHAR, read());
        int writer = plan.elements(zoneOf((Object) shared), Kind.CHAR, updated(STORE));
        plan.walk();
        assertSame(plan.backing(reader, 2), plan.backing(writer, 1));
        assertEquals(plan.start(reader, 2), plan.start(writer, 1));
        ((short[]) plan.backing(writer, 1).array)[plan.start(writer, 1)] = -1;
        plan.walk.writeBack();
        assertArrayEquals(new char[] {'\uFFFF', 'b'}, shared);
    }

    @Test
    void anAtomicArrayIsCopiedHoweverLongAndItsSumsAreAddedOnce() {
        int[] counts = new int[LONG];
        int reader = plan.elements(zoneOf((Object) counts), Kind.INT, read());
        plan.elements(zoneOf((Object) counts), Kind.INT, updated(ADD));
        plan.elements(zoneOf((Object) counts), Kind.INT, updated(ADD));
        plan.walk();
        assertNotSame(counts, plan.backing(reader, 1).array);
        plan.backing(reader, 1).ints()[plan.start(reader, 1) + 7] += 5;
        counts[7] += 100;
        plan.walk.writeBack();
        assertEquals(105, counts[7]);
    }

    @Test
    void referencesGoBackOnlyWhereTheyChangedAndFit() {
        String[] texts = {"a", "b", "c"};
        int target = plan.root(plan.zone(), 42);
        int elements = plan.elements(plan.root(plan.zone(), texts), Kind.REFERENCE, updated(STORE, target));
        plan.walk();
        int[] numbers = plan.backing(elements, 1).ints();
        numbers[0] = numbers[1];
        numbers[2] = 1;
        texts[1] = "theirs";
        assertThrows(OffloadException.class, plan.walk::writeBack);
        assertArrayEquals(new String[] {"b", "theirs", "c"}, texts);
    }

    @Test
    void anArrayOfReferencesMayBeInTwoZonesOnlyIfNeitherWritesIt() {
        Object[] shared = {""};
        int target = plan.zone();
        plan.elements(plan.root(plan.zone(), shared), Kind.REFERENCE, read(target));
        plan.elements(plan.root(plan.zone(), shared), Kind.REFERENCE, read(target));
        plan.elements(plan.root(plan.zone(), new Object[1]), Kind.REFERENCE, updated(STORE, target));
        plan.walk();
        plan.elements(plan.root(plan.zone(), shared), Kind.REFERENCE, new Access(false, STORE, target));
        assertThrows(Unfit.SharedReferenceArray.class, plan::walk);
    }

    @Test
    void aLongArrayOfReferencesIsCopiedOnceHoweverOftenItIsMet() {
        Object[] shared = new Object[10_000], holders = new Object[20];
        Arrays.fill(holders, shared);
        int elements = plan.elements(zoneOf(holders), Kind.REFERENCE, read(plan.zone()));
        plan.walk();
        assertEquals(shared.length, plan.backing(elements, 1).length);
        assertTrue(plan.backing(elements, 1).isReadAsRow);
    }
}
