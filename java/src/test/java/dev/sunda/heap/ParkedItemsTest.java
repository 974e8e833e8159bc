package dev.sunda.heap;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.filled;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.Collector;
import dev.sunda.behaviour.harness.Linger;
import dev.sunda.behaviour.harness.Outputs;
import dev.sunda.behaviour.harness.Samples;
import dev.sunda.behaviour.harness.Usage;
import dev.sunda.endurance.Virtual;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;

/** Long items that hold references, in each place that a kernel keeps them, while collections move their objects. */
@Tag("heap")
class ParkedItemsTest extends InPlaceSuite {
    private static final Case LOOPED = inTheNurseryAndItsLog();

    private static Node[] shared;

    static {
        IntStream.range(0, N).forEach(LOOPED.body());
    }

    @Override
    int collections() {
        return 3;
    }

    static Case inRegisters() {
        Node[] nodes = Node.lists(N);
        byte[][] bytes = filled(new byte[N][], k -> Samples.bytes(k % 3));
        double[][] doubles = filled(new double[N][], k -> Samples.doubles(2));
        return Case.of(N, i -> {
            Node first = nodes[i], second = first.next, third = i % 2 == 0 ? second.next : null;
            byte[] small = bytes[i];
            double[] wide = doubles[i];
            first.value += Linger.at(i) + second.value++;
            if (third != null) third.value += first.next == second && nodes[i] == first ? 1 : 100;
            if (small.length > 0) small[small.length - 1]++;
            wide[1] = Linger.at(i) + wide[0];
        }, nodes, bytes, doubles);
    }

    /** A compiler would like to keep a pointer into the middle of each row. */
    static Case inTheMiddleOfARowThatAllLanesShare() {
        shared = Node.lists(4);
        int[][] rows = Samples.rows(3, k -> 4), out = new int[N][4];
        return Case.of(N, i -> {
            int[] mine = out[i], common = rows[1];
            for (int k = 0; k < mine.length; k++) {
                Node node = shared[k].next;
                mine[k] += common[k] + Linger.at(i) + node.next.value;
            }
        }, (Object) out);
    }

    /** A launch of so few items takes a shorter path through the runtime. */
    static Case inASmallLaunch() {
        Node[] nodes = Node.lists(3);
        long[] out = new long[nodes.length];
        return Case.of(nodes.length, i -> {
            Node second = nodes[i].next;
            out[i] = Linger.at(i) + second.next.value;
            second.value++;
        }, out, nodes);
    }

    /** One load may fetch the neighbours of a field too, long before they are used. */
    static Case inFieldsThatWereLoadedTogether() {
        Node[] nodes = Node.lists(N);
        for (Node node : nodes) node.payload = new int[] {node.value};
        int[] out = new int[N];
        return Case.of(N, i -> {
            Node node = nodes[i];
            out[i] = node.value + Linger.at(i);
            if (node.payload instanceof int[] row) row[0] += node.next.next.value;
        }, out, nodes);
    }

    static Case inTheRecordsOfItemsThatHaveLeft() {
        Node[] nodes = Node.lists(N);
        return Case.of(N, i -> {
            Node second = nodes[i].next, made = new Node(second.value++, second.next);
            if (i % 19 == 0) Node.swapOnJvm(second);
            second.value += Linger.at(i) + made.next.value;
            if (i % 19 == 0) made.next.payload = made;
        }, (Object) nodes).needingRoom().leaving(N / 19 + 1);
    }

    static Case inTheNurseryAndItsLog() {
        Node[] nodes = Node.lists(N);
        return Case.of(N, i -> {
            Node old = nodes[i];
            old.payload = new Object[] {old.next, new Node(i, old.next.next), null};
            old.next = new Node(1, old.next);
            old.value += Linger.at(i);
            ((Object[]) old.payload)[2] = old.next.next;
            old.next.next.value += ((Node) ((Object[]) old.payload)[1]).next.value++;
        }, (Object) nodes);
    }

    static Case inObjectsThatNeverEscape() {
        Node[] nodes = Node.lists(N);
        return Case.of(N, i -> {
            Node[] stack = new Node[3 + i % 2];
            int size = 0;
            for (Node at = nodes[i]; at != null; at = at.next) stack[size++] = new Node(size, at);
            for (size += Linger.at(i); size > 0; size--) stack[size - 1].next.value += stack[size - 1].value;
        }, (Object) nodes).needingRoom();
    }

    private static int descend(int item, Node node, int[] row) {
        if (node == null) return Linger.at(item);
        Node next = node.next;
        int below = descend(item, next, row);
        if (next != null) next.value ^= below;
        return mix(below, node.value++ + row[0]++);
    }

    static Case onTheStackOfARecursion() {
        Node[] nodes = Node.lists(N);
        int[][] rows = Samples.rows(N, k -> 2);
        return Case.of(N, i -> rows[i][1] = descend(i, nodes[i], rows[i]), nodes, rows).needingRoom();
    }

    private static Node copy(int item, Node node) {
        if (node == null) return new Node(Linger.at(item) + 100 / (item - 190), null);
        Node made = new Node(node.value++, node);
        made.payload = copy(item, node.next);
        return made;
    }

    static Case inARecursionThatAllocatesAndThrows() {
        Node[] nodes = Node.lists(N), out = new Node[N];
        return Case.throwing(N, i -> out[i] = copy(i, nodes[i]), out, nodes).needingRoom();
    }

    @Test
    void inAReduction() {
        int items = 5000;
        Runnable check = () -> {
            Node[] nodes = Node.lists(items);
            CPU.select(true, () -> assertEquals(3L * items * (items - 1) / 2, Sunda.reduceLong(items, 0, i -> {
                Node second = nodes[i].next;
                return Linger.at(i) + second.next.value;
            }, Long::sum)));
        };
        check.run();
        assertTrue(Collector.interrupt(collections(), items, new Random(1), check) > 0);
    }

    /** Each launch has slices of its own, and no collection may begin until both have paused. */
    @Test
    void inTheLaunchesOfTwoThreads() {
        Runnable both = () -> CPU.select(true, () -> {
            CompletableFuture<Void> other =
                    CompletableFuture.runAsync(ParkedItemsTest::launchAndCompare, work -> new Thread(work).start());
            launchAndCompare();
            other.join();
        });
        both.run();
        assertTrue(Collector.interrupt(collections(), N, new Random(2), both) > 0);
    }

    @Test
    void onASmallStack() {
        onThreadsOf(work -> new Thread(null, work, "small", 192 << 10));
    }

    @Test
    @EnabledForJreRange(min = JRE.JAVA_21)
    void onAVirtualThread() throws ReflectiveOperationException {
        onThreadsOf(Virtual.threads());
    }

    private void onThreadsOf(ThreadFactory threads) {
        Runnable check = () -> CPU.select(true, () -> CompletableFuture
                .runAsync(ParkedItemsTest::launchAndCompare, work -> threads.newThread(work).start()).join());
        assertEquals(N, Usage.of(CPU, check).items());
        assertTrue(Collector.interrupt(collections(), N, new Random(3), check) > 0);
    }

    private static void launchAndCompare() {
        Case launched = inTheNurseryAndItsLog();
        Sunda.forEach(N, launched.body());
        Outputs.assertEqual(LOOPED.outputs(), launched.outputs());
    }
}
