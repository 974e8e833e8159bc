package dev.sunda.heap;

import static dev.sunda.behaviour.harness.Samples.filled;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.Oracle;
import dev.sunda.behaviour.harness.Snapshot;
import dev.sunda.behaviour.harness.Usage;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Only the items that publish a reference through a volatile field or an atomic leave the kernel. */
@Tag("heap")
class PublicationTest extends InPlaceSuite {
    private static volatile Node published;
    private static volatile long stamp;

    static final class Box {
        volatile Node node;
        volatile double weight;
        volatile int state;
        Node plain;
    }

    static Case aRareUpdateFollowsEveryStore() {
        Node[] out = new Node[N];
        AtomicInteger errors = new AtomicInteger();
        return Case.of(N, i -> {
            Node made = out[i] = new Node(i, null);
            if (i % 40 == 7) errors.incrementAndGet();
            made.value++;
        }, out, errors).handingBack(5);
    }

    static Case everyUpdateFollowsARareStore() {
        Node[] nodes = Node.lists(N);
        LongAdder sum = new LongAdder();
        AtomicLongArray largest = new AtomicLongArray(2);
        return Case.of(N, i -> {
            if (i % 40 == 7) nodes[i].next = new Node(i, nodes[i].next);
            if (i % 3 == 0) sum.add(nodes[i].next.value);
            largest.accumulateAndGet(i % 2, i, Math::max);
        }, nodes, Snapshot.of(sum::sum), largest).handingBack(5);
    }

    static Case anUpdateFollowsTheStoreOfAnEarlierIteration() {
        Node[] nodes = Node.lists(N);
        Box[] boxes = filled(new Box[N], k -> new Box());
        return Case.of(N, i -> {
            for (int k = 0; k < 2 + i % 3; k++) {
                boxes[i].weight += k;
                if (i % 50 == 0 && k == 0 || i % 3 == 0 && k == 1) nodes[i].payload = new Node(k, null);
            }
        }, nodes, boxes).handingBack(5);
    }

    static Case referencesAreStoredInVolatileFieldsAndAtomics() {
        published = null;
        Box[] boxes = filled(new Box[N], k -> new Box());
        AtomicReference<Node> first = new AtomicReference<>();
        AtomicReferenceArray<Node> slots = new AtomicReferenceArray<>(N);
        return Case.of(N, i -> {
            Node made = new Node(i, null);
            if (i == 3) published = made;
            if (i == 50) boxes[i].node = made;
            if (i == 99 && first.compareAndSet(null, made)) made.value = -1;
            if (i == 150) made.next = slots.getAndSet(i, made);
            boxes[i].state = made.value;
        }, boxes, first, slots, Snapshot.of(() -> published)).handingBack(4);
    }

    static Case aStaticIsWrittenAfterAStore() {
        stamp = 0;
        Node[] nodes = Node.lists(N);
        return Case.of(N, i -> {
            nodes[i].next = null;
            if (i == 77) stamp = 1L << 40;
        }, nodes, Snapshot.of(() -> stamp)).handingBack(1);
    }

    static Case noItemLeavesForAWriteBeforeItsStoreOrToItsOwnAtomic() {
        Node[] out = new Node[N];
        AtomicInteger begun = new AtomicInteger();
        return Case.of(N, i -> {
            begun.incrementAndGet();
            AtomicInteger[] own = new AtomicInteger[1 + i % 2];
            own[i % 2] = new AtomicInteger(i);
            Node made = out[i] = new Node(i, null);
            made.value = own[i % 2].addAndGet(i);
        }, out, begun).needingRoom();
    }

    /** The item goes on for long after its write, and the watcher looks at once. */
    @Test
    void aThreadThatSeesTheWriteSeesTheStoresBeforeIt() {
        for (int round = 0; round < 5; round++) {
            Box[] boxes = filled(new Box[N], k -> new Box());
            CompletableFuture<Node> seen = CompletableFuture.supplyAsync(() -> {
                while (boxes[100].state == 0) Thread.yield();
                Node found = boxes[100].plain;
                boxes[100].state = 2;
                return found;
            }, work -> new Thread(work).start());
            IntConsumer body = i -> {
                boxes[i].plain = new Node(i, null);
                if (i == 100) boxes[i].state = 1;
                while (boxes[i].state == 1) Thread.onSpinWait();
            };
            assertEquals(1, Usage.of(CPU, () -> CPU.select(true, () -> Sunda.forEach(N, body))).handedBack());
            assertEquals(100, seen.join().value);
            assertInPlace(body);
        }
    }

    @Test
    void aKernelManyOfWhoseItemsLeaveGivesWayToOneThatCopies() {
        Supplier<Case> factory = () -> {
            Node[] out = new Node[N];
            AtomicInteger done = new AtomicInteger();
            return Case.of(N, i -> {
                out[i] = new Node(i, null);
                if (i % 2 == 0) done.incrementAndGet();
            }, out, done).needingRoom();
        };
        Oracle.check(CPU, factory);
        String text = CPU.explain(factory.get().body());
        assertTrue(text.contains("\nObjects: copied, because many of its items publish a reference\n"), text);
    }
}
