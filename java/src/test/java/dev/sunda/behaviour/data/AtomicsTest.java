package dev.sunda.behaviour.data;

import static dev.sunda.behaviour.harness.Samples.below;
import static dev.sunda.behaviour.harness.Samples.filled;
import static dev.sunda.behaviour.harness.Samples.ints;
import static dev.sunda.behaviour.harness.Samples.longs;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sunda.OffloadException;
import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.InEachWay;
import dev.sunda.behaviour.harness.Snapshot;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.atomic.DoubleAccumulator;
import java.util.concurrent.atomic.DoubleAdder;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;

/** Volatile fields and atomics. Where items race, the outputs are those that no order of the items can change. */
@Tag("behaviour")
@Tag("every-device")
@Tag("heap")
class AtomicsTest extends CaseSuite {
    private static final int N = 203, MANY = 20_011;

    static final class Flags {
        static volatile long total;
        volatile int count = 3;
        volatile double level;
        volatile boolean found;
        volatile Flags next;
    }

    static Case volatileFields() {
        Flags shared = new Flags();
        Flags[] own = filled(new Flags[N], k -> new Flags());
        Flags.total = 1L << 40;
        return Case.of(N, i -> {
            own[i].count += shared.count * i;
            own[i].level = own[i].count / 2.0;
            own[i].next = i % 2 == 0 ? shared : null;
            if (i % 50 == 7) shared.found = true;
            if (i == 9) Flags.total -= i;
        }, own, shared, Snapshot.of(() -> Flags.total));
    }

    static Case countsAndSums(int n) {
        AtomicInteger count = new AtomicInteger(Integer.MAX_VALUE - 3);
        AtomicLong sum = new AtomicLong(5);
        long[] in = longs(n);
        return Case.of(n, i -> {
            if (i % 3 == 0) count.incrementAndGet();
            else if (i % 7 == 0) count.getAndDecrement();
            for (int k = 0; k < i % 3; k++) sum.addAndGet(in[i]);
        }, count, sum);
    }

    static Case addersAndAccumulatorsOfFractions() {
        DoubleAdder sum = new DoubleAdder();
        DoubleAccumulator most = new DoubleAccumulator(Math::max, Double.NEGATIVE_INFINITY);
        LongAccumulator bits = new LongAccumulator((a, b) -> a ^ b, 0);
        return Case.of(MANY, i -> {
            sum.add(i * 0.25);
            most.accumulate(i * 7919 % 1000 * 0.5);
            bits.accumulate(i * 0x9E37_79B9_7F4AL);
        }, Snapshot.of(sum::sum), Snapshot.of(most::get), Snapshot.of(bits::get));
    }

    static Case minimaAndMaxima() {
        AtomicInteger least = new AtomicInteger(), most = new AtomicInteger(-5);
        AtomicLong widest = new AtomicLong(Long.MIN_VALUE);
        int[] in = ints(MANY);
        return Case.of(MANY, i -> {
            least.accumulateAndGet(in[i] / 3, Math::min);
            most.getAndAccumulate(in[i] / 5, Integer::max);
            widest.accumulateAndGet((long) in[i] * i, Math::max);
        }, least, most, widest);
    }

    static Case histograms() {
        AtomicIntegerArray counts = new AtomicIntegerArray(5);
        AtomicLongArray sums = new AtomicLongArray(longs(40)), peaks = new AtomicLongArray(7);
        AtomicInteger[] boxed = filled(new AtomicInteger[3], AtomicInteger::new);
        int[] keys = below(40, MANY);
        return Case.of(MANY, i -> {
            counts.incrementAndGet(keys[i] % 5);
            sums.getAndAdd(keys[i], (long) i << 20);
            peaks.accumulateAndGet(keys[i] % 7, i * 7919L % 10_007, Math::max);
            boxed[keys[i] % 3].addAndGet(i);
        }, counts, sums, peaks, boxed);
    }

    /** Nothing follows the updates, so each thread has copies of all three. */
    static Case histogramsThatEndTheirItems(int n) {
        AtomicIntegerArray counts = new AtomicIntegerArray(ints(5));
        AtomicLongArray peaks = new AtomicLongArray(longs(40));
        AtomicLong total = new AtomicLong(3);
        int[] keys = below(40, n);
        return Case.of(n, i -> {
            int key = keys[i];
            if (key != 3) counts.incrementAndGet(key % 5);
            peaks.accumulateAndGet(key, i * 7919L % 10_007, Math::max);
            total.addAndGet(key);
        }, counts, peaks, total);
    }

    static Case moreBinsThanAThreadCopies() {
        AtomicIntegerArray counts = new AtomicIntegerArray(70_000);
        return Case.of(MANY, i -> counts.addAndGet(69_999 - i % 77, i), counts);
    }

    /** The item that leaves must find its own update, which no other item makes. */
    static Case aCopyIsMergedBeforeAnItemLeaves() {
        AtomicIntegerArray counts = new AtomicIntegerArray(4);
        int[] seen = new int[1];
        return Case.of(MANY, i -> {
            counts.incrementAndGet(i == MANY - 5 ? 3 : i % 3);
            if (i == MANY - 5) readOnJvm(counts, seen);
        }, counts, seen).leaving(1);
    }

    private static synchronized void readOnJvm(AtomicIntegerArray counts, int[] seen) {
        seen[0] = counts.get(3);
    }

    static Case oneCounterUnderTwoNames() {
        AtomicInteger counter = new AtomicInteger();
        AtomicInteger[] table = {counter, new AtomicInteger(), counter};
        return Case.of(MANY, i -> {
            counter.addAndGet(2);
            table[i % 3].incrementAndGet();
        }, (Object) table);
    }

    static Case eachItemClaimsASlotOfItsOwn() {
        AtomicInteger next = new AtomicInteger(2);
        int[] kept = new int[MANY];
        return Case.of(MANY, i -> {
            if (i % 3 != 0) kept[next.getAndIncrement()] += i;
        }, next, Snapshot.of(() -> Arrays.stream(kept).sorted().toArray()));
    }

    static Case compareAndSetLoops() {
        AtomicLong bits = new AtomicLong(Double.doubleToLongBits(0.5));
        AtomicInteger product = new AtomicInteger(1);
        AtomicIntegerArray masks = new AtomicIntegerArray(3);
        return Case.of(2000, i -> {
            long seen;
            do {
                seen = bits.get();
            } while (!bits.compareAndSet(seen, Double.doubleToLongBits(Double.longBitsToDouble(seen) + i)));
            product.updateAndGet(v -> v * (2 * i + 1));
            masks.getAndUpdate(i % 3, v -> v ^ i * i);
        }, bits, product, masks);
    }

    static Case exactlyOneItemWinsEachRace() {
        AtomicIntegerArray owners = new AtomicIntegerArray(10);
        AtomicBoolean taken = new AtomicBoolean();
        AtomicLong baton = new AtomicLong(-1);
        int[] wins = new int[MANY];
        long[] received = new long[MANY];
        return Case.of(MANY, i -> {
            if (owners.compareAndSet(i % 10, 0, i + 1)) wins[i]++;
            if (taken.compareAndSet(false, true)) wins[i] += 100;
            received[i] = baton.getAndSet(i);
        }, taken, Snapshot.of(() -> IntStream.of(wins).sum()),
                Snapshot.of(() -> IntStream.range(0, 10).allMatch(k -> wins[owners.get(k) - 1] % 100 == 1)),
                Snapshot.of(() -> Arrays.stream(received).map(v -> v * v).sum() + baton.get() * baton.get()));
    }

    static Case everyOperationOnAnAtomicOfItsOwn() {
        AtomicLong[] own = filled(new AtomicLong[N], AtomicLong::new);
        AtomicIntegerArray slots = new AtomicIntegerArray(N);
        long[] out = new long[N];
        return Case.of(N, i -> {
            AtomicInteger temporary = new AtomicInteger(i);
            own[i].set(own[i].decrementAndGet() * 3 + temporary.getAndAdd(4));
            out[i] = own[i].compareAndExchange(i % 2 == 0 ? 4 * i - 3 : 0, 7) + own[i].intValue();
            slots.lazySet(i, temporary.incrementAndGet());
            out[i] += slots.getAndSet(i, slots.get(i) * slots.length());
        }, out, own, slots);
    }

    static Case anUpdateKeepsWhatItSaw() {
        AtomicIntegerArray slots = new AtomicIntegerArray(ints(N));
        int[] out = new int[N];
        return Case.of(N, i -> {
            int[] seen = new int[1];
            slots.updateAndGet(i, v -> (seen[0] = v) + i);
            out[i] = seen[0];
        }, out, slots);
    }

    record Link(int value, Link next) {}

    static Case pushesNewObjectsOnASharedStack() {
        AtomicReference<Link> top = new AtomicReference<>(new Link(-1, null));
        return Case.of(N, i -> {
            Link seen = top.get();
            while (!top.compareAndSet(seen, new Link(i, seen))) seen = top.get();
        }, Snapshot.of(() -> Stream.iterate(top.get(), link -> link != null, Link::next)
                .mapToInt(Link::value).sorted().toArray())).needingRoom();
    }

    /** Items read objects that items far below them made. */
    static Case keepsTheBestOfNewObjects() {
        AtomicReference<Link> best = new AtomicReference<>(new Link(-1, new Link(0, null)));
        return Case.of(MANY, i -> {
            Link mine = new Link(i * 7919 % MANY, new Link(i, null));
            best.accumulateAndGet(mine, (a, b) -> a.value + (a.next.value >> 30) > b.value ? a : b);
        }, best).needingRoom();
    }

    static Case addsAndTakesTheMaximumOfOneAtomic() {
        AtomicInteger[] own = filled(new AtomicInteger[N], k -> new AtomicInteger(50));
        AtomicLongArray slots = new AtomicLongArray(2 * N);
        return Case.of(N, i -> {
            own[i].addAndGet(i % 7);
            own[i].accumulateAndGet(i, Math::max);
            own[i].decrementAndGet();
            slots.addAndGet(2 * i, -i);
            slots.set(2 * i + 1, slots.get(2 * i) * 3);
        }, own, slots);
    }

    static Case keepsTheBestOfOldObjects() {
        Link[] links = filled(new Link[MANY], k -> new Link(k * 7919 % MANY, null));
        AtomicReference<Link> best = new AtomicReference<>();
        return Case.of(MANY, i -> best.accumulateAndGet(links[i], (a, b) -> a != null && a.value > b.value ? a : b),
                best, links);
    }

    static Case arraysOfReferences() {
        Link first = new Link(0, null);
        AtomicReferenceArray<Link> slots = new AtomicReferenceArray<>(filled(new Link[N], k -> first));
        return Case.of(N, i -> {
            Link expected = i % 2 == 0 ? first : new Link(0, null);
            if (!slots.compareAndSet(i, expected, new Link(i, first))) slots.set(i, slots.getAndSet(i, null).next);
        }, slots, first);
    }

    static Case anIndexPastAnAtomicArray() {
        AtomicIntegerArray counts = new AtomicIntegerArray(N);
        return Case.throwing(N, i -> {
            counts.incrementAndGet(i);
            counts.addAndGet(i == 120 ? N : i, 10);
        }, Snapshot.of(() -> IntStream.range(0, N).map(counts::get).toArray()));
    }

    private static synchronized void addOnJvm(AtomicInteger counter) {
        counter.addAndGet(1000);
    }

    static Case anItemThatIsHandedBackCountsOnce() {
        AtomicInteger counter = new AtomicInteger(), tickets = new AtomicInteger();
        int[] drawn = new int[MANY];
        return Case.of(MANY, i -> {
            counter.incrementAndGet();
            if (i % 1000 == 5) addOnJvm(counter);
            drawn[tickets.getAndIncrement()]++;
        }, counter, tickets, drawn).leaving(21);
    }

    /** Repeats both actions side by side until each has run often, and returns how often each did. */
    private static long[] race(Runnable launch, Runnable rival) {
        AtomicBoolean done = new AtomicBoolean();
        AtomicLong turns = new AtomicLong();
        CompletableFuture<Void> other = CompletableFuture.runAsync(() -> {
            for (; !done.get(); turns.incrementAndGet()) rival.run();
        }, task -> new Thread(task).start());
        long launches = 0;
        try {
            for (; launches < 10 || turns.get() < 100_000 && !other.isDone(); launches++) launch.run();
        } finally {
            done.set(true);
            other.join();
        }
        return new long[] {launches, turns.get()};
    }

    @InEachWay
    void unusedUpdatesAreMergedWithAnotherThreads(Device device) {
        AtomicLong sum = new AtomicLong();
        AtomicIntegerArray counts = new AtomicIntegerArray(2);
        long[] runs = race(() -> device.forEach(2000, i -> {
            sum.addAndGet(3);
            counts.incrementAndGet(i % 2);
        }), () -> {
            sum.incrementAndGet();
            counts.incrementAndGet(1);
        });
        assertEquals(6000 * runs[0] + runs[1], sum.get());
        assertEquals(1000 * runs[0], counts.get(0));
        assertEquals(1000 * runs[0] + runs[1], counts.get(1));
    }

    @InEachWay
    void aCounterIsStillMergedBesideAtomicsThatAreUsedInOtherWays(Device device) {
        AtomicLong count = new AtomicLong(), highest = new AtomicLong(), flag = new AtomicLong();
        long[] runs = race(() -> device.forEach(2000, i -> {
            count.incrementAndGet();
            highest.accumulateAndGet(i, Math::max);
            if (i == 7) flag.set(i);
        }), count::incrementAndGet);
        assertEquals(2000 * runs[0] + runs[1], count.get());
        assertEquals(1999, highest.get());
        assertEquals(7, flag.get());
    }

    /** The other thread draws from the same counter, so a launch must draw other tickets. A copy may throw. */
    @InEachWay
    void aUsedResultIsNeverSilentlyStale(Device device) {
        AtomicLong counter = new AtomicLong();
        long[] tickets = new long[2000], succeededAndFailed = new long[2];
        long[] runs = race(() -> {
            try {
                device.forEach(tickets.length, i -> tickets[i] = counter.getAndAdd(1L << 32));
                assertEquals(tickets.length, Arrays.stream(tickets).distinct().count());
                succeededAndFailed[0]++;
            } catch (OffloadException e) {
                assertTrue(device.compiles() && !device.sharesHeap(), e::getMessage);
                assertTrue(e.getMessage().contains("another thread"), e::getMessage);
                succeededAndFailed[1]++;
            }
        }, counter::incrementAndGet);
        assertEquals(runs[1], counter.get() & 0xffff_ffffL, "the other thread's updates");
        long drawn = counter.get() >>> 32, least = succeededAndFailed[0] * tickets.length;
        assertTrue(drawn >= least && drawn <= least + succeededAndFailed[1] * tickets.length, drawn + " drawn");
    }

    /** Two items of each launch leave the device between their stores, and the second of them throws. */
    @InEachWay
    void aConflictLeavesNoItemHalfDone(Device device) {
        assumeTrue(device.compiles());
        AtomicLong counter = new AtomicLong();
        long[] tickets = new long[2000];
        int[] begun = new int[tickets.length], ended = new int[tickets.length], none = {}, conflicts = {0};
        Runnable launch = () -> device.forEach(tickets.length, i -> {
            begun[i]++;
            tickets[i] = counter.getAndIncrement();
            try {
                if (i == 5 || i == 6) none[0]++;
            } catch (ArrayIndexOutOfBoundsException outside) {
                if (i == 6 && outside.getMessage() != null) throw outside;
            } finally {
                ended[i]++;
            }
        });
        do {
            race(() -> {
                if (assertThrows(RuntimeException.class, launch::run) instanceof OffloadException conflict) {
                    assertTrue(conflict.getMessage().contains("another thread"), conflict::getMessage);
                    conflicts[0]++;
                }
                assertArrayEquals(begun, ended);
            }, counter::incrementAndGet);
        } while (conflicts[0] < 3 && !device.sharesHeap());
        if (device.sharesHeap()) assertEquals(0, conflicts[0], "conflicts over the real counter");
    }
}
