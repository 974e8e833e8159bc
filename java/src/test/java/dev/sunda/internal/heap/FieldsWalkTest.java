package dev.sunda.internal.heap;

import static dev.sunda.internal.heap.Plan.known;
import static dev.sunda.internal.heap.Plan.read;
import static dev.sunda.internal.heap.Plan.updated;
import static dev.sunda.internal.heap.WriteBack.STORE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.OffloadException;
import dev.sunda.internal.heap.Schema.Access;
import dev.sunda.internal.heap.Schema.Sort;
import dev.sunda.internal.heap.Unfit.NewClasses.Stranger;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Numbering, columns of fields, and writing them back. */
class FieldsWalkTest {
    private record Every(boolean z, byte b, char c, short s, int i, long j, float f, double d) {}

    private static final class Node {
        static long total;
        Node left, right;
        int value;
        boolean flag;
    }

    private final Plan plan = new Plan();

    @BeforeAll
    static void loadLibrary() {
        Plan.loadLibrary();
    }

    /** Makes the objects a zone of their own, below a root array. */
    private int zoneOf(int zone, Object... objects) {
        plan.elements(plan.root(plan.zone(), objects), Kind.REFERENCE, read(zone));
        return zone;
    }

    private static Node[] nodes(int count) {
        return IntStream.range(0, count).mapToObj(index -> new Node()).toArray(Node[]::new);
    }

    @Test
    void entriesAreRawBitsExtendedAsOnTheStackAndZeroWhereThereIsNoSuchField() {
        int zone = zoneOf(plan.zone(), new Every(true, (byte) -2, '\uFFFE', (short) -3, -4, -5, -0f, -0.0), null, "");
        int[] columns = "zbcsijfd".chars()
                .map(name -> plan.field(zone, Every.class, Character.toString(name), read()))
                .toArray();
        plan.walk();
        long[] expected = {1, -2, 0xFFFE, -3, -4, -5, Integer.MIN_VALUE, Long.MIN_VALUE};
        for (int field = 0; field < expected.length; field++) {
            assertArrayEquals(new long[] {0, expected[field], 0}, plan.entries(columns[field]));
        }
    }

    @Test
    void fieldsOfHiddenClassesAndOfTheJdkAreRead() {
        int captured = Integer.parseInt("42");
        IntSupplier lambda = () -> captured;
        int zone = zoneOf(plan.zone(), lambda, 7L);
        int ofLambda = plan.field(zone, lambda.getClass(), lambda.getClass().getDeclaredFields()[0].getName(), read());
        int ofLong = plan.field(zone, Long.class, "value", read());
        plan.walk();
        assertArrayEquals(new long[] {0, 42, 0}, plan.entries(ofLambda));
        assertArrayEquals(new long[] {0, 0, 7}, plan.entries(ofLong));
    }

    @Test
    void aStaticFieldBelongsToItsOwnClassObjectAlone() {
        Node.total = 5;
        int total = plan.field(zoneOf(plan.zone(), String.class, Node.class, new Node()), Node.class, "total",
                updated(STORE));
        plan.walk();
        assertArrayEquals(new long[] {0, 0, 5, 0}, plan.entries(total));
        Arrays.fill(plan.buffer(total).longs(), 9);
        plan.walk.writeBack();
        assertEquals(9, Node.total);
    }

    @Test
    void entriesThatDidNotChangeAreNotWritten() {
        Node[] nodes = nodes(1000);
        int zone = zoneOf(plan.zone(), (Object[]) nodes);
        int value = plan.field(zone, Node.class, "value", updated(STORE));
        int flag = plan.field(zone, Node.class, "flag", updated(STORE));
        plan.walk();
        Arrays.stream(nodes).forEach(node -> node.value = -1);
        plan.ints(value)[700] = 7;
        plan.ints(flag)[1] = 1;
        plan.ints(flag)[2] = 2;
        plan.walk.writeBack();
        for (int index = 0; index < nodes.length; index++) {
            assertEquals(index == 699 ? 7 : -1, nodes[index].value);
        }
        assertTrue(nodes[0].flag);
        assertFalse(nodes[1].flag, "a boolean keeps one bit");
    }

    @Test
    void aWrittenObjectHasOneNumberHoweverOftenItIsMet() {
        Node[] distinct = nodes(5000);
        Object[] repeated = IntStream.range(0, 20_000).mapToObj(index -> distinct[index % 5000]).toArray();
        int zone = plan.zone(), elements = plan.elements(plan.root(plan.zone(), repeated), Kind.REFERENCE, read(zone));
        plan.field(zone, Node.class, "value", updated(STORE));
        plan.walk();
        assertEquals(5000, plan.count(zone));
        for (int index = 0; index < repeated.length; index++) {
            assertEquals(index % 5000 + 1, plan.backing(elements, 1).get(index));
        }
    }

    @Test
    void aLongRingNeedsNoStack() {
        Node first = new Node(), last = first;
        for (int added = 1; added < 300_000; added++) {
            last = last.left = new Node();
        }
        last.left = first;
        int zone = plan.root(plan.zone(true, false, null, List.of()), first);
        int left = plan.field(zone, Node.class, "left", read(zone));
        plan.walk();
        assertEquals(300_000, plan.count(zone));
        assertEquals(1, plan.ints(left)[300_000]);
    }

    @Test
    void sharingStaysLinearWithoutIdentity() {
        Node top = new Node(), node = top;
        int zone = plan.root(plan.zone(), top);
        for (int depth = 0; depth < 60; depth++) {
            node = node.left = node.right = new Node();
            int below = plan.zone();
            plan.field(zone, Node.class, "left", read(below));
            plan.field(zone, Node.class, "right", read(below));
            zone = below;
        }
        plan.walk();
        assertTrue(plan.count(zone) < 100, "2 to the 60th paths lead to one object");
        assertSame(node, plan.walk.object(zone, plan.count(zone)));
    }

    @Test
    void aCycleEndsWithoutIdentity() {
        Node node = new Node();
        node.left = node;
        int zone = plan.root(plan.zone(), node), left = plan.field(zone, Node.class, "left", read(zone));
        plan.walk();
        assertSame(node, plan.walk.object(zone, plan.ints(left)[plan.count(zone)]));
    }

    @Test
    void aReferenceThatIsOnlyWrittenIsNotFollowedAndTakesNull() {
        Node[] nodes = nodes(2);
        Node kept = nodes[0].left = nodes[1].left = new Node();
        int target = plan.zone(), zone = zoneOf(plan.zone(), (Object[]) nodes);
        int left = plan.field(zone, Node.class, "left", new Access(false, STORE, target));
        plan.walk();
        plan.ints(left)[1] = 0;
        plan.walk.writeBack();
        assertEquals(0, plan.count(target));
        assertNull(nodes[0].left);
        assertSame(kept, nodes[1].left);
    }

    @ParameterizedTest
    @CsvSource({"ADD, 15, 100, 105", "MIN, 3, 1, 1", "MIN, 3, 7, 3", "MAX, 30, 50, 50", "MAX, 30, -1, 30",
        "COMPARE_AND_SET, 4, 10, 4"})
    void atomicUpdatesMergeWithOtherThreads(WriteBack mode, long kernels, long others, long expected) {
        AtomicLong atomic = new AtomicLong(10);
        int value = plan.field(plan.root(plan.zone(), atomic), AtomicLong.class, "value", updated(mode));
        plan.walk();
        plan.buffer(value).longs()[1] = kernels;
        atomic.set(others);
        plan.walk.writeBack();
        assertEquals(expected, atomic.get());
    }

    @Test
    void aConflictNamesTheFieldAndLetsTheOtherChangesStand() {
        AtomicReference<String> lost = new AtomicReference<>("a"), won = new AtomicReference<>("b");
        int texts = plan.zone(), zone = zoneOf(plan.zone(), lost, won);
        int value = plan.field(zone, AtomicReference.class, "value", updated(WriteBack.COMPARE_AND_SET, texts));
        plan.walk();
        plan.ints(value)[1] = 2;
        plan.ints(value)[2] = 1;
        lost.set("c");
        String message = assertThrows(OffloadException.class, plan.walk::writeBack).getMessage();
        assertTrue(message.contains("java.util.concurrent.atomic.AtomicReference.value"), message);
        assertEquals(List.of("c", "a"), List.of(lost.get(), won.get()));
    }

    @ParameterizedTest
    @CsvSource({"1", "2", "-7", "2147483647"})
    void aNumberOfTheWrongClassOrOfNoObjectIsNotStored(int number) {
        Node node = new Node(), kept = node.left = new Node();
        int zone = plan.root(plan.zone(), node), target = plan.root(plan.zone(), "no node");
        int left = plan.field(zone, Node.class, "left", new Access(false, STORE, target));
        plan.walk();
        plan.ints(left)[1] = number;
        assertThrows(OffloadException.class, plan.walk::writeBack);
        assertSame(kept, node.left);
    }

    @Test
    void classesAreNumberedAndStrangersReportedOnce() {
        Object[] objects = {1, "", 2};
        int zone = zoneOf(plan.zone(false, false, known(String.class, Integer.class), List.of()), objects);
        int classes = plan.supply(Sort.CLASSES, zone);
        plan.walk();
        assertArrayEquals(new long[] {-1, 1, 0, 1}, plan.entries(classes));
        objects[0] = objects[2] = 1.0;
        assertEquals(List.of(new Stranger(zone, Double.class)),
                assertThrows(Unfit.NewClasses.class, plan::walk).strangers);
    }

    @Test
    void arraysThatAnotherWalkLeftBehindShowNothingOfIt() {
        Object[] objects = new Object[20_000];
        Arrays.setAll(objects, index -> index % 2 == 0 ? new Node() : new Object());
        int value = plan.field(zoneOf(plan.zone(), objects), Node.class, "value", read());
        plan.walk();
        int[] used = plan.ints(value);
        Arrays.fill(used, -1);
        plan.walk.release();
        plan.walk();
        assertArrayEquals(new long[20_001], plan.entries(value));
        assertTrue(plan.walk.buffers().stream().anyMatch(buffer -> buffer.array == used));
    }
}
