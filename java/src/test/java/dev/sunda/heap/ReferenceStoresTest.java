package dev.sunda.heap;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.filled;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.Collector;
import dev.sunda.behaviour.harness.Linger;
import dev.sunda.behaviour.harness.Samples;
import dev.sunda.behaviour.harness.Snapshot;
import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** References that items store in old objects, and which reach the heap only after the slice. */
@Tag("heap")
class ReferenceStoresTest extends InPlaceSuite {
    private static Node kept;
    private static Object[] table;

    static Case anItemSeesItsOwnStores() {
        Node[] nodes = Node.lists(N);
        int[] out = new int[N];
        return Case.of(N, i -> {
            Node head = nodes[i], second = head.next;
            if (i % 2 == 0) head.next = new Node(7 * i, second);
            if (i % 3 == 0) head.next = head.next.next;
            if (i % 5 == 0) head.next.next = null;
            out[i] = head.next.value + (head.next.next == null ? 1 : head.next.next.value);
        }, out, nodes);
    }

    static Case itSeesThemUnderAnotherName() {
        Node[] nodes = Node.lists(N), aliases = filled(new Node[N], k -> k % 3 == 0 ? new Node(0, null) : nodes[k]);
        int[] out = new int[N];
        return Case.of(N, i -> {
            Node before = aliases[i].next;
            nodes[i].next = new Node(i + 1000, before);
            out[i] = aliases[i].next == before ? -1 : aliases[i].next.value++;
        }, out, nodes, aliases);
    }

    static Case oneArrayHasTwoNames() {
        Node[] nodes = Node.lists(N);
        Object[] same = nodes;
        int[] out = new int[N];
        return Case.of(N, i -> {
            if (i % 2 == 0) same[i] = nodes[i].next;
            out[i] = nodes[i].value;
        }, out, nodes);
    }

    static Case aLoopLoadsWhatWasStoredBeforeIt() {
        Node[] nodes = Node.lists(N);
        int[] out = new int[N];
        return Case.of(N, i -> {
            nodes[i].next.next = new Node(i, new Node(5, nodes[i].next.next));
            for (Node at = nodes[i]; at != null; at = at.next) out[i] = mix(out[i], at.value++);
        }, out, nodes);
    }

    static Case theLastOfManyStoresStands() {
        Node[][] rows = new Node[N][3];
        return Case.of(N, i -> {
            Node[] row = rows[i];
            for (int k = 0; k < i; k++) row[k % 3] = k % 7 == 0 ? null : new Node(k, null);
        }, (Object) rows).needingRoom();
    }

    static Case rowsAreSwappedAndThenWritten() {
        int[][] rows = Samples.rows(2 * N, k -> 1 + k % 4);
        return Case.of(N, i -> {
            int[] first = rows[2 * i];
            rows[2 * i] = rows[2 * i + 1];
            rows[2 * i + 1] = i % 2 == 0 ? first : first.clone();
            rows[2 * i][0] += rows[2 * i + 1].length;
            rows[2 * i + 1][0]--;
            first[0] *= 3;
        }, (Object) rows);
    }

    static Case staticsAreStoredAndLoadedAgain() {
        kept = null;
        table = new Object[1];
        Node[] nodes = Node.lists(N);
        return Case.of(N, i -> {
            if (i != 77) return;
            kept = new Node(1, nodes[i]);
            table = new Object[] {kept, table, null};
            table[2] = kept.next.next;
            nodes[i].payload = table;
        }, nodes, Snapshot.of(() -> kept), Snapshot.of(() -> table));
    }

    static Case cyclesAndSharingSurvive() {
        Node[] nodes = Node.lists(N);
        Node common = new Node(0, null);
        return Case.of(N, i -> {
            Node old = nodes[i], one = new Node(1, old), other = new Node(2, one);
            one.payload = other;
            other.payload = new Object[] {one, other, common, nodes, old.next};
            old.payload = one;
            old.next.payload = i % 2 == 0 ? one : old;
            old.next = other;
        }, nodes, common);
    }

    static Case anObjectChangesAfterItWasStored() {
        Node[] out = new Node[N];
        return Case.of(N, i -> {
            Node head = new Node(0, null), last = head;
            out[i] = head;
            for (int k = 0; k < i % 6; k++) last = last.next = new Node(head.value += k, null);
            last.payload = head;
        }, (Object) out).needingRoom();
    }

    record Every(boolean z, byte b, Object first, short s, char c, int i, long l, Node second, float f, double d) {}

    static class Base {
        final byte small;
        final Object owner;

        Base(int small, Object owner) {
            this.small = (byte) small;
            this.owner = owner;
        }
    }

    /** Its fields fill the gaps between those of its superclass. */
    static final class Derived extends Base {
        final byte tiny = -7;
        final short half;
        final Base self = this;

        Derived(int value, Object owner) {
            super(value, owner);
            half = (short) -value;
        }
    }

    static Case recordsAndFinalFieldsAreComplete() {
        Node[] nodes = Node.lists(N);
        return Case.of(N, i -> nodes[i].payload = new Every(i % 2 == 0, (byte) -i, new Derived(i, nodes[i]),
                (short) (i * -300), (char) -i, ~i, (long) i << 40, nodes[i].next, -0f * i, i / 0.7), (Object) nodes);
    }

    static Case newArraysOfEveryTypeAndLengthAreWritten() {
        Object[][] out = new Object[N][];
        return Case.of(N, i -> {
            int n = 1 + i % 9;
            boolean[] z = new boolean[n];
            byte[] b = new byte[n];
            char[] c = new char[n];
            float[] f = new float[n];
            long[][] l = new long[2][n];
            out[i] = new Object[] {z, b, c, f, l, new short[i % 2], new int[0], new double[] {i}, new String[i % 3]};
            z[n - 1] = true;
            b[n - 1] = -1;
            c[n - 1] = '\uffff';
            f[n - 1] = -i;
            l[1][n - 1] = -1;
        }, (Object) out).needingRoom();
    }

    static Case anArrayRefusesAnOldObjectOfAnotherClass() {
        Object[][] arrays = filled(new Object[N][], k -> k > 99 && k % 9 == 0 ? new String[2] : new Node[2]);
        Node[] nodes = Node.lists(N);
        return Case.throwing(N, i -> {
            nodes[i].payload = new Node(i, null);
            arrays[i][0] = null;
            arrays[i][1] = nodes[i];
        }, arrays, nodes);
    }

    static Case itRefusesANewOneToo() {
        Object[][] arrays = filled(new Object[N][], k -> k % 2 == 0 ? new Base[1] : new Derived[1]);
        return Case.throwing(N, i -> arrays[i][0] = i == 151 ? new Base(i, null) : new Derived(i, null),
                (Object) arrays);
    }

    static Case aHandlerSeesTheStoresBeforeItsException() {
        Node[] nodes = Node.lists(N);
        return Case.of(N, i -> {
            Node made = new Node(i, null);
            try {
                nodes[i].next = made;
                made.value /= i % 20;
                nodes[i].payload = "no exception";
            } catch (ArithmeticException byZero) {
                nodes[i].payload = byZero.getMessage() + (nodes[i].next == made);
                made.next = nodes[i].next;
            }
        }, (Object) nodes).handingBack(N / 20 + 1);
    }

    static Case soDoesTheJvmAfterAHandBack() {
        Node[] nodes = Node.lists(N);
        return Case.of(N, i -> {
            Node stored = new Node(1, nodes[i].next), local = new Node(2, stored);
            nodes[i].payload = stored;
            if (i % 41 == 3) Node.swapOnJvm(nodes[i]);
            nodes[i].next.payload = local;
            stored.value += i;
        }, (Object) nodes).leaving(5);
    }

    /** The declared types of two arrays may tell that they are not one. */
    static Case anArrayIsSeenThroughCastsAndChoicesOfOtherDepths() {
        Node[][] lists = filled(new Node[N][], k -> Node.lists(2));
        Node[][][] grids = filled(new Node[N][][], k -> new Node[][] {Node.lists(1)});
        Object[] things = filled(new Object[N], k -> k % 2 == 0 ? lists[k] : grids[k]);
        int[] out = new int[N];
        return Case.of(N, i -> {
            Object thing = things[i];
            Object[] chosen = i % 3 == 0 ? lists[i] : grids[i];
            if (thing instanceof Node[][] grid) grid[0] = new Node[] {new Node(5, null)};
            else ((Object[]) thing)[0] = new Node(7, null);
            out[i] = lists[i][0].value + 10 * grids[i][0][0].value;
            chosen[0] = null;
            out[i] += (lists[i][0] == null ? 100 : 0) + (grids[i][0] == null ? 1000 : 0);
        }, out, lists, grids);
    }

    static Case copiesOverlapInBothDirectionsAndAreSeenAtOnce() {
        Node[][] rows = filled(new Node[N][], k -> Node.lists(6));
        int[] out = new int[N];
        return Case.of(N, i -> {
            Node[] row = rows[i];
            row[2] = new Node(i, row[2]);
            System.arraycopy(row, i % 3, row, i / 3 % 3, i % 5);
            for (Node node : row.clone()) out[i] = mix(out[i], node.value);
        }, out, rows).needingRoom();
    }

    static Case aCopyFailsForItsCountOrHalfwayForAClass() {
        Node[][] rows = filled(new Node[N][], k -> Node.lists(3));
        Object[][] sources = filled(new Object[N][], k -> new Object[] {null, k == 170 ? "no node" : null, null});
        int[] counts = IntStream.range(0, N).map(k -> k == 171 ? -5 : k == 172 ? Integer.MAX_VALUE : 3).toArray();
        return Case.throwing(N, i -> {
            rows[i][2] = new Node(i, null);
            System.arraycopy(sources[i], 0, rows[i], 0, counts[i]);
        }, (Object) rows).needingRoom();
    }

    static Case oldListsAndQueuesGrowAndShrink() {
        List<ArrayList<Node>> lists = Stream.generate(() -> new ArrayList<>(List.of(Node.lists(2)))).limit(N).toList();
        List<ArrayDeque<Node>> queues = Stream.generate(() -> new ArrayDeque<Node>(1)).limit(N).toList();
        return Case.of(N, i -> {
            List<Node> list = lists.get(i);
            for (int k = 0; k < i % 4; k++) list.add(k, new Node(k, list.get(k + 1)));
            queues.get(i).addFirst(list.remove(0));
            list.set(0, queues.get(i).peekLast());
        }, Snapshot.of(() -> lists.stream().map(List::toArray).toArray()),
                Snapshot.of(() -> queues.stream().map(ArrayDeque::toArray).toArray())).needingRoom();
    }

    static Case anOldTreeIsBalancedAgain() {
        List<TreeMap<Integer, Node>> trees =
                Stream.generate(() -> new TreeMap<>(Map.of(0, new Node(0, null)))).limit(N).toList();
        return Case.of(N, i -> {
            TreeMap<Integer, Node> tree = trees.get(i);
            for (int k = 1; k <= i % 7; k++) tree.put(k * i % 11, new Node(k, tree.get(0)));
        }, Snapshot.of(() -> trees.stream().map(tree -> tree.values().toArray()).toArray())).needingRoom();
    }

    static Case manySlicesStoreOldAndNewObjects() {
        Node[] nodes = Node.lists(30_000), out = new Node[nodes.length];
        return Case.of(out.length, i -> out[i] = i % 2 == 0 ? nodes[i].next : new Node(i, nodes[i]), out, nodes);
    }

    /** The collector knows of an old object's young child only if the store had its barrier. */
    @Test
    void aYoungCollectionKeepsWhatOnlyOldObjectsReferTo() {
        Node[] nodes = Node.lists(20_000), out = new Node[nodes.length];
        Collector.collect(true);
        for (int round = 0; round < 3; round++) {
            int salt = round;
            Node[] young = Node.lists(nodes.length);
            CPU.forEach(nodes.length, i -> {
                nodes[i].payload = new Node(i + salt, null);
                out[i] = young[i].next;
            });
            Arrays.fill(young, null);
            Collector.collect(false);
            Collector.collect(false);
            for (int k = 0; k < nodes.length; k++) {
                assertEquals(k + salt, ((Node) nodes[k].payload).value);
                assertEquals(3 * k, out[k].next.value);
            }
        }
    }

    @Test
    void aLaunchKeepsNothingAliveAfterwards() {
        Node[] nodes = Node.lists(N);
        IntConsumer body = i -> {
            Node second = nodes[i].next;
            nodes[i].payload = new Node(Linger.at(i), second);
            if (i == 5) Node.swapOnJvm(second);
        };
        Collector.interrupt(1, N, new Random(1), () -> CPU.select(false, () -> Sunda.forEach(N, body)));
        List<WeakReference<Object>> witnesses = Stream.of(nodes).flatMap(it -> Stream.of(it, it.next, it.payload))
                .map(WeakReference::new).toList();
        Arrays.fill(nodes, null);
        // A collector may ignore the request while the collector's own thread is busy with the last one.
        for (int tries = 0; tries < 5 && !witnesses.get(0).refersTo(null); tries++) Collector.collect(true);
        assertEquals(0, witnesses.stream().filter(witness -> !witness.refersTo(null)).count());
    }
}
