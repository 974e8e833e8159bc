package dev.sunda.heap;

import static dev.sunda.behaviour.harness.Samples.filled;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.Collector;
import dev.sunda.behaviour.harness.Linger;
import java.lang.management.ManagementFactory;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.management.JMException;
import javax.management.ObjectName;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The objects that workers make in eden, and the stores that they make without Java. */
@Tag("heap")
class EdenTest extends InPlaceSuite {
    private static final int MANY = 20_000;

    record Empty() {}

    record Small(int i) {}

    record Gappy(byte b, long l) {}

    record Triple(double x, double y, double z) {
        Triple(int seed) {
            this(seed, 2.0 * seed, 3.0 * seed);
        }

        boolean isWhole() {
            return y == 2 * x && z == 3 * x;
        }
    }

    record Six(long a, long b, long c, long d, long e, long f) {}

    record Nine(long a, long b, long c, long d, long e, long f, long g, long h, char i) {}

    @Override
    int collections() {
        return 1;
    }

    /** Runs of each class begin at every place in a call of the kernel, and some items store nothing. */
    static Case leavesOfEverySizeFollowEachOther() {
        Object[] out = new Object[2000];
        return Case.of(out.length, i -> {
            long l = ~(long) (i + Linger.at(i)) << 29;
            if (i % 11 == 0) return;
            out[i] = switch (i / (1 + i / 200) % 8) {
                case 0 -> new Empty();
                case 1 -> new Small(-i);
                case 2 -> new Gappy((byte) -i, l);
                case 3 -> new Triple(i);
                case 4 -> new Six(l, 1, 2, 3, 4, -l);
                case 5 -> new Nine(l, 1, 2, 3, 4, 5, 6, -l, (char) -i);
                case 6 -> new short[i % 7];
                default -> null;
            };
        }, (Object) out);
    }

    /** An item without an entry of its own must not be given that of the last one in its share. */
    static Case logsOfOneAndOfSeveralStoresShareANursery() {
        Node[] nodes = Node.lists(1000);
        return Case.of(nodes.length, i -> {
            Node node = nodes[i];
            if (i % 7 != 3) node.payload = new Triple(i + Linger.at(i));
            if (i % 97 == 5) node.next.payload = new Small(i);
            if (i % 89 == 7) node.payload = node.next;
        }, (Object) nodes);
    }

    static Case someItemsNeedMoreThanABlock() {
        long[][] out = new long[N][];
        return Case.of(N, i -> {
            long[] row = new long[i % 50 == 7 ? 4090 : i % 40];
            for (int k = 0; k < row.length; k++) row[k] = ~k;
            out[i + Linger.at(i)] = row;
        }, (Object) out).needingRoom();
    }

    /** Under G1 the store over the old value is left to Java, and the next must not overtake it. */
    @Test
    void storesToOneSlotKeepTheirOrderWhoeverMakesThem() {
        Node old = new Node(0, null);
        Collector.collect(true);
        Node[] nodes = filled(new Node[MANY], k -> new Node(k, old));
        CPU.forEach(MANY, i -> {
            Node node = nodes[i];
            for (int k = 0; k < 2 + i % 2; k++) {
                node.payload = new Small(k);
                node.next = k == 0 ? null : new Node(k, old);
            }
        });
        for (int k = 0; k < MANY; k++) {
            assertEquals(new Small(1 + k % 2), nodes[k].payload);
            assertEquals(1 + k % 2, nodes[k].next.value);
        }
    }

    @Test
    void leavesSurviveInYoungAndOldHoldersAndCanBeLockedAndHashed() {
        Node[] nodes = Node.lists(MANY);
        Triple[] out = new Triple[MANY];
        for (int round = 0; round < 4; round++) {
            int salt = round;
            if (round == 2) Collector.collect(true);
            CPU.forEach(MANY, i -> nodes[i].payload = new Triple(i + salt));
            CPU.forEach(MANY, i -> out[i] = new Triple(i - salt));
            int hash = System.identityHashCode(out[7]);
            synchronized (out[9]) {
                Collector.collect(false);
                Collector.collect(false);
            }
            assertEquals(hash, System.identityHashCode(out[7]));
            for (int k = 0; k < MANY; k++) {
                assertEquals(new Triple(k + salt), nodes[k].payload);
                assertEquals(new Triple(k - salt), out[k]);
            }
        }
    }

    /** Repeats a launch until another thread has done a task so many times. */
    private static void beside(int times, Callable<?> task, Runnable launch) {
        CompletableFuture<Void> done = CompletableFuture.runAsync(() -> {
            try {
                for (int time = 0; time < times; time++) task.call();
            } catch (Exception thrown) {
                throw new AssertionError(thrown);
            }
        }, work -> new Thread(work).start());
        do launch.run();
        while (!done.isDone());
        done.join();
    }

    /** Only the end of a long chain leads to these lists, so marking comes to them late. */
    private static Node chainTo(Node[] lists) {
        Node head = new Node(0, null);
        head.payload = lists;
        for (int k = 0; k < 200_000; k++) head = new Node(k, head);
        return head;
    }

    private static void swapTails(Node chain, Node[] others) {
        while (chain.next != null) chain = chain.next;
        Node[] lists = (Node[]) chain.payload;
        CPU.forEach(lists.length, i -> {
            Node tail = lists[i].next;
            lists[i].next = others[i];
            others[i] = tail;
        });
    }

    /**
     * Where a full collection is a cycle of marking, that would miss the old objects that move to a new array
     * meanwhile, unless it were told of each reference that is overwritten.
     */
    @Test
    void markingFindsOldObjectsThatMoveToNewHolders() {
        Node chain = chainTo(Node.lists(N));
        for (int age = 0; age < 16; age++) Collector.collect(false);
        for (int round = 0; round < 4; round++) {
            long before = Collector.collections();
            CompletableFuture<Void> marked = CompletableFuture.runAsync(System::gc, work -> new Thread(work).start());
            while (Collector.collections() == before && !marked.isDone()) Thread.onSpinWait();
            Node[] tails = new Node[N];
            swapTails(chain, tails);
            marked.join();
            for (int k = 0; k < N; k++) assertEquals(3 * k, tails[k].next.value);
            swapTails(chain, tails);
        }
    }

    /** A block is anywhere after a collection, and what was written to its old place would soon be covered. */
    @Test
    void itemsThatEndAfterAPauseKeepTheirObjects() {
        Runnable check = () -> {
            Triple[] out = new Triple[N];
            CPU.forEach(N, i -> out[i] = new Triple(i + Linger.at(i)));
            Collector.collect(false);
            for (int k = 0; k < N; k++) assertEquals(new Triple(k), out[k]);
        };
        check.run();
        assertTrue(Collector.interrupt(8, N, new Random(1), check) > 0, "no collection came while it ran");
    }

    @Test
    void anotherThreadFindsOnlyWholeObjects() {
        Object[] out = filled(new Object[MANY], Triple::new);
        AtomicInteger salt = new AtomicInteger();
        beside(300, () -> {
            for (Object each : out) assertTrue(((Triple) each).isWhole());
            return null;
        }, () -> {
            int first = salt.addAndGet(MANY);
            CPU.forEach(MANY, i -> out[i] = new Triple(first + i));
        });
    }

    record Counted(long number) {}

    /** It walks through eden without a collection, and a pinned array does not put it off. */
    private static int countOnHeap() throws JMException {
        Object histogram = ManagementFactory.getPlatformMBeanServer().invoke(
                new ObjectName("com.sun.management:type=DiagnosticCommand"), "gcClassHistogram",
                new Object[] {new String[] {"-all"}}, new String[] {String[].class.getName()});
        Matcher row = Pattern.compile("(\\d+) +\\d+ +\\S+EdenTest.Counted\\s").matcher((String) histogram);
        return row.find() ? Integer.parseInt(row.group(1)) : 0;
    }

    @Test
    void theHeapCanBeWalkedWhileWorkersFillIt() throws JMException {
        Counted[] out = new Counted[MANY];
        IntConsumer body = i -> out[i] = new Counted(i);
        CPU.forEach(1, body);
        countOnHeap();
        Collector.collect(false);
        CPU.forEach(MANY, body);
        assertTrue(countOnHeap() >= MANY, "some objects are hidden");
        beside(4, EdenTest::countOnHeap, () -> CPU.forEach(MANY, body));
        assertEquals(new Counted(MANY - 1), out[MANY - 1]);
    }

    /** The JVM adds a field of its own to this class, which must be zero. */
    @Test
    void stringsAreTheJvmsOwn() {
        String[] words = filled(new String[N], k -> "word" + k), out = new String[N];
        for (int launch = 0; launch < 2; launch++) CPU.forEach(N, i -> out[i] = new String(words[i]));
        Collector.collect(false);
        for (int k = 0; k < N; k++) assertSame(words[k].intern(), out[k].intern());
    }
}
