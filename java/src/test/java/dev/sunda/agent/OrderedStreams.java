package dev.sunda.agent;

import static dev.sunda.agent.KnownStreams.range;
import static dev.sunda.agent.Trial.taken;

import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** Reductions whose results show where the JDK splits a range, and how it combines the parts. */
final class OrderedStreams {
    /** The JDK splits a range of 2 to the 24 unevenly, and its terms take several windows. */
    private static final int LARGE = (1 << 24) + 12_345;

    private record Counted(AtomicInteger calls) implements IntUnaryOperator {
        @Override
        public int applyAsInt(int i) {
            calls.lazySet(1);
            return i;
        }
    }

    static List<Trial> all() {
        double[] ledger = new SplittableRandom(1).doubles(5000, -1, 1).map(x -> x * Math.scalb(1.0, (int) (x * 60)))
                .toArray();
        return List.of(
                taken("aLedger", () -> range().mapToDouble(i -> ledger[i]).sum()),
                taken("aPlainSum", () -> range().mapToDouble(i -> ledger[i]).reduce(0.1, Double::sum)),
                taken("aSumOfNegativeZeros", () -> range().mapToDouble(i -> -0.0).sum()),
                taken("theBitsOfNaNs", () -> Double.doubleToRawLongBits(range()
                        .mapToDouble(i -> Double.longBitsToDouble(0x7ff8_0000_0000_0000L + i))
                        .reduce((left, right) -> right).orElseThrow())),
                taken("aFalseIdentity", () -> range().map(i -> i).reduce(7, Integer::sum)),
                taken("everySmallRange", () -> IntStream.rangeClosed(0, 70)
                        .map(last -> hash(IntStream.rangeClosed(-3, last - 3))).toArray()),
                taken("toTheGreatestInt", () -> hash(IntStream.rangeClosed(Integer.MAX_VALUE - 99, Integer.MAX_VALUE))),
                taken("longsWithoutIdentity", () -> range().mapToLong(i -> (long) i << 20).reduce((a, b) -> 3 * a - b)),
                taken("aLargeRange", () -> hash(IntStream.range(-5, LARGE))),
                taken("fromAWorker", () -> {
                    CompletableFuture<Integer> result = new CompletableFuture<>();
                    ForkJoinPool.commonPool().execute(() -> result.complete(hash(range())));
                    return result.get();
                }),
                taken("anOperatorThrows", () -> range().map(i -> i << 18).reduce(0, Math::addExact)),
                taken("eachMapRunsOnce", () -> {
                    byte[] runs = new byte[(1 << 22) + 99];
                    double sum = IntStream.range(0, runs.length).parallel().mapToDouble(i -> ++runs[i]).sum();
                    return List.of(sum, IntStream.range(0, runs.length).allMatch(i -> runs[i] == 1));
                }),
                taken("noMapRunsTwiceIfOneThrows", () -> {
                    int[] runs = new int[5000];
                    try {
                        return range().mapToDouble(i -> ++runs[i] / (i - 4000)).sum();
                    } catch (ArithmeticException zero) {
                        return List.of(runs[4000], IntStream.of(runs).max());
                    }
                }),
                taken("laterWindowsAreRefused", () -> {
                    AtomicInteger calls = new AtomicInteger();
                    IntUnaryOperator counted = new Counted(calls);
                    IntUnaryOperator[] map = {i -> i};
                    int hash = IntStream.range(0, (1 << 22) + 99).parallel().map(i -> map[0].applyAsInt(i))
                            .reduce(1, (a, b) -> {
                                if (map[0] != counted) map[0] = counted;
                                return 31 * a + b;
                            });
                    return List.of(hash, calls.get());
                }));
    }

    /** Without compensation every 1 is lost. */
    static double spikes(int count) {
        return IntStream.range(0, count).parallel().mapToDouble(i -> i % 4 == 0 ? 1e16 : i % 4 == 3 ? -1e16 : 1).sum();
    }

    private static int hash(IntStream range) {
        return range.parallel().map(i -> i * i + 1).reduce(17, (a, b) -> 31 * a + (b ^ b >>> 7));
    }

    private OrderedStreams() {}
}
