package dev.sunda.behaviour.data;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.filled;
import static dev.sunda.behaviour.harness.Samples.permutation;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.InEachWay;
import dev.sunda.behaviour.harness.Oracle;
import dev.sunda.behaviour.harness.Snapshot;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;

/** Stored references, and objects that can be reached in more than one way. */
@Tag("behaviour")
@Tag("every-device")
@Tag("heap")
public class ObjectGraphsTest extends CaseSuite {
    private static final int N = 203;

    static final class Node {
        int value, other;
        Node next, previous;
        Object payload;
        int[] data;

        Node(int value) {
            this.value = value;
        }
    }

    private static Node[] nodes(int n) {
        return filled(new Node[n], Node::new);
    }

    private static Node list(int length, int first) {
        Node head = null;
        for (int k = length - 1; k >= 0; k--) {
            Node node = new Node(first + k);
            node.next = head;
            head = node;
        }
        return head;
    }

    static Case storesReferencesInFieldsAndElements(int n) {
        Node[] all = nodes(n), pool = nodes(5), picked = new Node[n];
        for (Node node : all) node.previous = pool[4];
        return Case.of(n, i -> {
            all[i].next = i % 4 == 0 ? all[i] : all[(i * 7) % n];
            if (i % 3 == 0) all[i].previous = null;
            picked[i] = i % 2 == 0 ? pool[i % 5] : all[i].next;
        }, all, pool, picked);
    }

    static Case movesReferencesThatItNeverLooksInto() {
        Object[] things = {"text", new int[] {1}, 3.5, new Object(), Thread.State.NEW, new Node[] {null}, null};
        Node[] all = nodes(N);
        for (Node node : all) node.payload = things[node.value % 7];
        Object[] out = new Object[N];
        return Case.of(N, i -> {
            out[i] = all[i].payload;
            all[i].payload = things[i * 3 % 7];
        }, things, all, out);
    }

    static Case swapsRowsAndWritesThroughThem(int n) {
        int[][] rows = filled(new int[2 * n][], k -> new int[1 + k % 3]);
        return Case.of(n, i -> {
            int[] first = rows[2 * i];
            if (i % 3 != 0) {
                rows[2 * i] = rows[2 * i + 1];
                rows[2 * i + 1] = first;
            }
            rows[2 * i][0] += i;
            first[first.length - 1] += 1000;
        }, rows, rows.clone());
    }

    static Case twoArraysHoldTheSameObjects(int n) {
        Node[] left = nodes(n), right = filled(new Node[n], k -> k % 3 == 0 ? new Node(-k) : left[k]);
        int[] out = new int[n];
        return Case.of(n, i -> {
            int before = right[i].value;
            left[i].value += 5;
            right[i].value *= 3;
            out[i] = mix(mix(before, left[i].value), left[i] == right[i]);
        }, left, right, out);
    }

    static Case anObjectIsWrittenByOnePathAndOnlyReadByAnother() {
        Node[] all = nodes(N), holders = nodes(N);
        for (int k = 0; k < N; k++) holders[k].payload = k % 2 == 0 ? all[k] : new Node(7);
        int[] out = new int[N];
        return Case.of(N, i -> {
            all[i].value = -i;
            out[i] = ((Node) holders[i].payload).value;
        }, all, out);
    }

    static Case aCapturedObjectIsAlsoAnElement() {
        Node[] all = nodes(N);
        Node special = all[70];
        int[] out = new int[N];
        return Case.of(N, i -> {
            all[i].value += 1000;
            if (all[i] == special) out[i] = special.value++;
        }, all, out);
    }

    static Case aCapturedArrayIsAlsoInAField() {
        int[] shared = new int[N], out = new int[N];
        Node[] all = nodes(N);
        for (Node node : all) node.data = node.value % 2 == 0 ? shared : new int[N];
        return Case.of(N, i -> {
            shared[i] = i;
            all[i].data[i] += 7;
            out[i] = shared[i];
        }, shared, out, all);
    }

    static Case oneArrayOfObjectsUnderTwoNamesAndTypes() {
        Node[] all = nodes(N), pool = nodes(3);
        Object[] alias = all;
        int[] out = new int[N];
        return Case.of(N, i -> {
            if (i % 2 == 0) alias[i] = pool[i % 3];
            out[i] = all[i].value;
        }, all, pool, out);
    }

    static Case aStoreMakesAnAlias() {
        Node[] all = nodes(N);
        for (Node node : all) node.next = new Node(1);
        return Case.of(N, i -> {
            Node node = all[i];
            if (i % 3 == 0) node.next = node;
            node.next.value += 10;
            node.other = node.value;
        }, (Object) all);
    }

    static Case walksRingsUntilItIsBack(int n) {
        Node[] all = nodes(n);
        int[] order = permutation(n), out = new int[n];
        for (int k = 0; k < n; k++) all[order[k]].next = all[order[k % 9 == 8 || k == n - 1 ? k - k % 9 : k + 1]];
        return Case.of(n, i -> {
            for (Node node = all[i].next; node != all[i]; node = node.next) out[i] = mix(out[i], node.value);
        }, out);
    }

    static Case reversesAListOfItsOwn(int n) {
        Node[] heads = filled(new Node[n], k -> list(k % 7, k));
        return Case.of(n, i -> {
            Node reversed = null;
            for (Node node = heads[i], rest; node != null; node = rest) {
                rest = node.next;
                node.next = reversed;
                if (reversed != null) reversed.previous = node;
                reversed = node;
            }
            heads[i] = reversed;
        }, heads, heads.clone()).needingRoom();
    }

    static Case anUnlinkedObjectKeepsWhatWasWrittenToIt() {
        Node[] heads = filled(new Node[N], k -> list(3, k)), middles = filled(new Node[N], k -> heads[k].next);
        return Case.of(N, i -> {
            Node middle = heads[i].next;
            middle.value = -1;
            heads[i].next = middle.next;
            middle.next = null;
        }, heads, middles);
    }

    static Case equalObjectsAreNotTheSame() {
        record Key(int value) {}
        Key[] pool = filled(new Key[6], k -> new Key(k / 2)), keys = filled(new Key[N], k -> pool[k * k % 6]);
        int[] out = new int[N];
        return Case.of(N, i -> {
            for (int k = 0; k < pool.length; k++) out[i] = out[i] * 2 + (keys[i] == pool[k] ? 1 : 0);
        }, out);
    }

    static Case anArrayHoldsItself() {
        Object[] loop = new Object[3];
        loop[0] = loop;
        loop[1] = new Object[] {loop, null, loop};
        int[] out = new int[N];
        return Case.of(N, i -> {
            Object at = loop;
            for (int path = i; path > 0 && at != null; path /= 3, out[i]++) at = ((Object[]) at)[path % 3];
            if (at == loop) out[i] += 100;
        }, out);
    }

    static Case aChainEndsTooSoon() {
        Node[] heads = filled(new Node[N], k -> list(k == 120 ? 2 : 3, k));
        return Case.throwing(N, i -> {
            heads[i].next.value++;
            heads[i].next.next.value++;
        }, (Object) heads);
    }

    /** The JVM's part of an item rewires the graph, and the rest of the item must see that. */
    static Case anItemThatIsHandedBackRewiresItsObjects() {
        Node[] heads = filled(new Node[N], k -> list(3, k));
        return Case.of(N, i -> {
            Node head = heads[i];
            head.next.value += 100;
            if (i % 50 == 9) dropSecond(head);
            head.next.value *= 2;
        }, (Object) heads).leaving(4);
    }

    private static synchronized void dropSecond(Node head) {
        head.other = head.next.value;
        head.next = head.next.next;
    }

    @InEachWay
    void aVeryLongListIsWalkedAndWritten(Device device) {
        int length = device.isTooSlowForHeavyCases() ? 50_000 : 300_000;
        Oracle.check(device, () -> {
            Node head = list(length, 0);
            long[] out = new long[2];
            return Case.of(2, i -> {
                Node last = head;
                for (; last.next != null; last = last.next) out[i] += last.value ^ i;
                if (i == 0) last.other = 1;
            }, out, Snapshot.of(() -> lastOf(head)));
        });
    }

    private static Node lastOf(Node node) {
        while (node.next != null) node = node.next;
        return node;
    }

    @InEachWay
    void eachLaunchSeesTheGraphAsItIsThen(Device device) {
        for (int launch = 0; launch < 3; launch++) {
            int length = 1 + launch * launch;
            Oracle.check(device, () -> {
                Node[] heads = filled(new Node[N], k -> list(length, k));
                return Case.of(N, i -> lastOf(heads[i]).other = heads[i].value, (Object) heads);
            });
        }
    }

    /** The other thread owns a field that items only read, and the field that they write in every second object. */
    @InEachWay
    void anotherThreadsWritesToTheSameObjectsSurvive(Device device) throws InterruptedException {
        Node[] all = filled(new Node[2000], k -> new Node(0));
        AtomicBoolean done = new AtomicBoolean();
        AtomicInteger rounds = new AtomicInteger();
        Thread writer = new Thread(() -> {
            for (; !done.get(); rounds.incrementAndGet()) {
                for (int k = 0; k < all.length; k++) {
                    all[k].other++;
                    if (k % 2 == 1) all[k].value++;
                }
            }
        });
        int launches = 0;
        writer.start();
        try {
            for (; launches < 20 || rounds.get() < 100; launches++) {
                device.forEach(all.length, i -> {
                    if (i % 2 == 0 && all[i].other != -1) all[i].value++;
                });
            }
        } finally {
            done.set(true);
            writer.join();
        }
        for (int k = 0; k < all.length; k++) {
            assertEquals(rounds.get(), all[k].other, "a field that no item writes");
            assertEquals(k % 2 == 0 ? launches : rounds.get(), all[k].value, "object " + k);
        }
    }
}
