package dev.sunda.agent;

import static dev.sunda.agent.KnownStreams.doubled;
import static dev.sunda.agent.KnownStreams.range;
import static dev.sunda.agent.KnownStreams.visits;
import static dev.sunda.agent.StagedStreams.inPool;
import static dev.sunda.agent.Trial.leftAlone;
import static dev.sunda.agent.Trial.taken;

import dev.sunda.Resident;
import dev.sunda.Sunda;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.RandomAccess;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/** Streams that the agent leaves to the JDK. */
final class OtherStreams {
    private static final int N = 1000;

    private static volatile int scale = 3;

    private static final class Flag {
        volatile boolean isSet;
    }

    /** Its first use is by an item. */
    private static final class Late {
        static final CountDownLatch BOTH = new CountDownLatch(2);
    }

    private interface Step {
        int take(int i);
    }

    private record Plain(int factor) implements Step {
        @Override
        public int take(int i) {
            return i * factor;
        }
    }

    private record Counted(AtomicInteger count) implements Step {
        @Override
        public int take(int i) {
            count.incrementAndGet();
            return i;
        }
    }

    private static final ThreadLocal<int[]> BUFFER = ThreadLocal.withInitial(() -> new int[1]);

    private static int[] inBuffer(int value) {
        BUFFER.get()[0] = value;
        return BUFFER.get();
    }

    private static final class Buffered extends AbstractList<int[]> implements RandomAccess {
        @Override
        public int[] get(int index) {
            return inBuffer(index);
        }

        @Override
        public int size() {
            return N;
        }
    }

    private interface Waiting {
        void run() throws Exception;
    }

    /** @param copies whether objects are copied. If not, streams with volatiles and atomics are taken after all. */
    static List<Trial> all(boolean copies) {
        return Stream.of(otherPipelines(), doubts(copies), laterKernels(copies)).flatMap(List::stream).toList();
    }

    @SuppressWarnings("try")
    private static List<Trial> otherPipelines() {
        return List.of(
                leftAlone("sequential", () -> range().map(i -> i * i).sequential().sum()),
                leftAlone("inOrder", () -> {
                    int[] hash = new int[1];
                    range().forEachOrdered(i -> hash[0] = hash[0] * 31 + i);
                    return hash;
                }),
                leftAlone("limited", () -> visits(range().limit(9), 0, 9)),
                leftAlone("skipped", () ->
                        range().mapToObj(OtherStreams::inBuffer).skip(1).mapToInt(it -> it[0]).sum()),
                leftAlone("aListThatMakesItsElements", () ->
                        new Buffered().parallelStream().mapToInt(it -> it[0]).sum()),
                leftAlone("andItsSublist", () ->
                        new Buffered().subList(1, N).parallelStream().mapToInt(it -> it[0]).sum()),
                leftAlone("objectsOverARange", () -> StreamSupport.stream(IntStream.range(0, N).spliterator(), true)
                        .mapToInt(boxed -> boxed == null ? -1 : boxed).sum()),
                leftAlone("notMapped", () -> range().sum()),
                leftAlone("onlyBoxed", () -> range().boxed().reduce(0, Integer::sum)),
                leftAlone("stopsEarly", () -> range().map(i -> i * i).filter(i -> i > 99).findFirst()),
                leftAlone("countedWithoutItsMap", () -> range().map(i -> 1 / (i - i)).count()),
                leftAlone("evenIfBoxed", () -> range().map(i -> 1 / (i - i)).boxed().count()),
                leftAlone("flatMapFirst", () -> range().flatMap(i -> IntStream.of(i, i)).map(i -> i + 1).sum()),
                leftAlone("unsized", () -> Stream.iterate(1, i -> i < N, i -> i + 1).parallel().map(i -> -i).toList()),
                leftAlone("hashSet", () -> new HashSet<>(List.of(1, 2, 3)).parallelStream().map(i -> -i).toList()),
                leftAlone("emptyList", () -> doubled(new ArrayList<>())),
                leftAlone("emptyRanges", () -> List.of(
                        IntStream.range(5, 5).parallel().map(i -> i).min(),
                        IntStream.rangeClosed(5, 4).parallel().mapToDouble(i -> i).sum(),
                        IntStream.range(5, -5).parallel().mapToLong(i -> i).reduce(1, (a, b) -> a * b))),
                leftAlone("nullAction", () -> {
                    range().forEach(null);
                    return "no exception";
                }),
                leftAlone("closed", () -> {
                    IntStream stream = range();
                    stream.close();
                    return visits(stream, 0, 9999);
                }),
                leftAlone("inAPoolOfOneThread", () -> inPool(1, () -> visits(range(), 0, 9999))),
                leftAlone("inAResidentScope", () -> {
                    try (Resident scope = Sunda.resident(new int[N])) {
                        return visits(range(), 0, 9999);
                    }
                }));
    }

    private static List<Trial> doubts(boolean copies) {
        AtomicInteger count = new AtomicInteger();
        AtomicLongArray bins = new AtomicLongArray(7);
        LongAdder adder = new LongAdder();
        Flag flag = new Flag();
        int[] out = new int[N], total = new int[1];
        CyclicBarrier barrier = new CyclicBarrier(2);
        return List.of(
                new Trial("atomic", !copies, () -> after(N, i -> count.incrementAndGet(), count)),
                new Trial("atomicArray", !copies, () -> after(N, i -> bins.addAndGet(i % 7, i), bins)),
                new Trial("adder", !copies, () -> after(N, i -> adder.add(i), adder)),
                new Trial("volatileRead", !copies, () -> after(N, i -> out[i] = i * scale, out)),
                new Trial("volatileWrite", !copies, () -> after(N, i -> flag.isSet = true, flag).isSet),
                new Trial("atomicInAMap", !copies, () -> range().map(i -> count.getAndIncrement()).sum()),
                taken("volatileInAnOperator", () -> range().map(i -> i).reduce(0, (a, b) -> a + b + scale - 3)),
                leftAlone("lock", () -> after(N, i -> {
                    synchronized (total) {
                        total[0] += i;
                    }
                }, total)),
                leftAlone("itemsMeet", () -> after(2, i -> await(barrier::await), "met")),
                leftAlone("itemsMeetInAPool", () -> inPool(2, () -> after(2, i -> await(barrier::await), "met"))),
                Trial.anywhere("itemsMeetInANewClass", () -> after(2, i -> {
                    Late.BOTH.countDown();
                    await(Late.BOTH::await);
                }, "met")));
    }

    /** One lambda, whose doubts depend on what it captures or meets. */
    private static List<Trial> laterKernels(boolean copies) {
        Step plain = new Plain(3), counted = new Counted(new AtomicInteger());
        return List.of(
                taken("capturesAPlainObject", () -> capturing(plain)),
                new Trial("thenOneWithAnAtomic", !copies, () -> capturing(counted)),
                taken("thenAPlainOneAgain", () -> capturing(plain)),
                taken("meetsPlainObjects", () -> meeting(plain, plain)),
                taken("addsUpPlainObjects", () -> addingUp(plain, plain)),
                new Trial("thenMeetsAnAtomic", !copies, () -> meeting(plain, counted)),
                new Trial("thenAddsUpAnAtomic", !copies, () -> addingUp(plain, counted)));
    }

    private static int[] capturing(Step step) {
        int[] out = new int[N];
        return after(N, i -> out[i] = step.take(i), out);
    }

    private static int[] meeting(Step... steps) {
        int[] out = new int[N];
        return after(N, i -> out[i] = steps[i % 2].take(i), out);
    }

    private static int addingUp(Step... steps) {
        return range().map(i -> steps[i % 2].take(i)).sum();
    }

    private static <T> T after(int count, IntConsumer action, T result) {
        IntStream.range(0, count).parallel().forEach(action);
        return result;
    }

    private static void await(Waiting waiting) {
        try {
            waiting.run();
        } catch (Exception interrupted) {
            throw new IllegalStateException(interrupted);
        }
    }

    private OtherStreams() {}
}
