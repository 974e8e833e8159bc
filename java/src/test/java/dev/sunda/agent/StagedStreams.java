package dev.sunda.agent;

import static dev.sunda.agent.KnownStreams.doubled;
import static dev.sunda.agent.KnownStreams.filled;
import static dev.sunda.agent.KnownStreams.range;
import static dev.sunda.agent.KnownStreams.visits;
import static dev.sunda.agent.Trial.anywhere;
import static dev.sunda.agent.Trial.taken;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.summingDouble;

import dev.sunda.agent.KnownStreams.Cell;
import java.awt.Color;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedList;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.Vector;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntUnaryOperator;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Maps and filters, between each kind of source and each kind of operation. */
final class StagedStreams {
    private record Point(int x, double y) {}

    /** Only an item initialises it. */
    private static final class Late {
        static final int[] OFFSET = {7};
    }

    static List<Trial> all() {
        return Stream.of(operations(), sources(), pools(), rarePaths()).flatMap(List::stream).toList();
    }

    private static List<Trial> operations() {
        return List.of(
                taken("filteredSum", () -> range().filter(i -> i % 3 == 0).map(i -> i + 1).sum()),
                taken("filteredForEach", () -> visits(range().filter(i -> i % 7 < 2).map(i -> i + 1), 1, 9999)),
                taken("count", () -> range().mapToDouble(i -> i / 7.0).filter(x -> x % 1 > 0.5).count()),
                taken("minOfNone", () -> range().filter(i -> i < 0).min()),
                taken("filteredMax", () -> range().mapToLong(i -> -3L - i).filter(i -> i % 5 == 0).max()),
                taken("average", () -> range().filter(i -> i % 2 > 0).mapToDouble(i -> 1.0 / i).average()),
                taken("statistics", () -> range().map(i -> i * i).summaryStatistics()),
                taken("collected", () -> range().mapToDouble(i -> 0.1 * i)
                        .collect(() -> new double[1], (all, x) -> all[0] += x, (all, more) -> all[0] -= more[0])),
                taken("toArray", () -> range().mapToLong(i -> (long) i << 40).toArray()),
                taken("boxedToList", () -> range().filter(i -> i % 9 == 4).boxed().toList().toArray()),
                taken("reducedObjects", () -> range().mapToObj(i -> i * i).reduce(1, (a, b) -> 31 * a + b)),
                taken("withNulls", () -> range().mapToObj(i -> i % 3 == 0 ? null : new Point(i, i)).toArray()),
                taken("grouped", () -> range().mapToObj(i -> new Point(i % 5, 1.0 / (i + 1))).filter(p -> p.x != 2)
                        .collect(groupingBy(Point::x, TreeMap::new, summingDouble(Point::y)))),
                taken("joined", () -> range().filter(i -> i % 400 == 0).mapToObj(i -> "#" + i).collect(joining("+"))),
                taken("inOrder", () -> {
                    int[] hash = new int[1];
                    range().map(i -> i ^ 5).forEachOrdered(i -> hash[0] = hash[0] * 31 + i);
                    return hash;
                }),
                taken("widened", () -> range().map(i -> -i).asLongStream().asDoubleStream().map(x -> x / 3).toArray()),
                taken("everyKindOfObjectMap", () -> range().asDoubleStream().mapToObj(x -> new Point((int) x, -x))
                        .map(p -> new Point(p.x + 1, p.y)).mapToLong(p -> p.x * 3L).mapToObj(i -> new Point(1, i))
                        .mapToDouble(Point::y).mapToObj(x -> new Cell((int) x)).mapToInt(cell -> cell.value).toArray()),
                taken("unordered", () -> range().map(i -> i + 2).unordered().filter(i -> i % 4 > 0)
                        .mapToDouble(i -> i).sum()),
                taken("beforeAFlatMap", () -> range().map(i -> i % 4).flatMap(i -> IntStream.range(0, i)).toArray()),
                taken("aroundASort", () -> range().map(i -> i * 7919 % 1009).sorted().map(i -> i * 3).toArray()),
                anywhere("beforeDistinct", () -> range().mapToObj(i -> i * i % 101).distinct().collect(counting())),
                taken("manyStages", () -> {
                    IntStream stream = range();
                    for (int stage = 0; stage < 20; stage++) {
                        stream = stage % 2 == 0 ? stream.map(i -> i * 3 + 1) : stream.filter(i -> i % 97 != 0);
                    }
                    return stream.toArray();
                }),
                taken("anActionThatDoesNotCompile", () -> {
                    List<Integer> all = new Vector<>();
                    range().map(i -> i * 11 % 5003).forEach(all::add);
                    return new TreeSet<>(all).toArray();
                }),
                taken("aFilterThrows", () -> range().filter(i -> 9 / (i - 4000) > 0).toArray()),
                taken("anObjectMapThrows", () -> range().mapToObj(i -> new Point(9 / (i - 4000), 0)).toList()));
    }

    private static List<Trial> sources() {
        long most = Long.MAX_VALUE;
        return List.of(
                taken("longRange", () -> LongStream.range(0, 5000).parallel().map(i -> i * i).sum()),
                taken("farRange", () -> LongStream.rangeClosed(most - 999, most).parallel().map(i -> -i).toArray()),
                taken("negativeLongs", () -> LongStream.range(-99, 99).parallel().filter(i -> i % 2 < 0).toArray()),
                taken("partOfInts", () -> Arrays.stream(range().toArray(), 70, 999).parallel()
                        .filter(i -> i % 3 > 0).toArray()),
                taken("doubles", () -> DoubleStream.of(0.5, -0.0, Double.NaN, 3).parallel().map(x -> -x).toArray()),
                taken("filteredKeepIdentity", () -> {
                    List<Cell> cells = filled(new ArrayList<>());
                    List<Cell> kept = cells.parallelStream().filter(cell -> cell.value % 3 == 1).toList();
                    return List.of(kept.size(), kept.stream().allMatch(cell -> cell == cells.get(cell.value)));
                }),
                taken("subList", () -> doubled(filled(new ArrayList<>()).subList(3, 999))),
                taken("toList", () -> doubled(filled(new ArrayList<>()).stream().toList())),
                taken("copyOf", () -> doubled(List.copyOf(filled(new ArrayList<>())).subList(1, 777))),
                taken("unmodifiable", () -> doubled(Collections.unmodifiableList(filled(new Vector<>())))),
                taken("copyOnWrite", () -> doubled(new CopyOnWriteArrayList<>(filled(new ArrayList<>())))),
                taken("linkedList", () -> doubled(filled(new LinkedList<>()))),
                taken("partOfAsList", () -> doubled(Arrays.asList(filled(new ArrayList<>()).toArray(Cell[]::new))
                        .subList(5, 900).subList(1, 800))),
                taken("moreItemsThanAnInt", () -> visits(IntStream.rangeClosed(0, Integer.MAX_VALUE), 0, 0)),
                taken("aMapChangesTheList", () -> {
                    ArrayList<Cell> cells = filled(new ArrayList<>(9999));
                    return cells.parallelStream().mapToDouble(cell -> cell.value == 9 && cells.add(cell) ? 1 : 0).sum();
                }));
    }

    private static List<Trial> pools() {
        return List.of(
                taken("inAPool", () -> inPool(3, () -> visits(range(), 0, 9999))),
                taken("splitAsThatPoolDoes", () -> inPool(3, () -> range().map(i -> i).reduce(5, (a, b) -> 3 * a - b))),
                taken("keepsToThatPool", () -> inPool(2, () -> {
                    Set<ForkJoinPool> pools = ConcurrentHashMap.newKeySet();
                    range().forEach(i -> {
                        if (i % 99 == 98) pools.add(ForkJoinTask.getPool());
                    });
                    return pools.equals(Set.of(ForkJoinTask.getPool()));
                })),
                taken("nested", () -> IntStream.range(0, 9).parallel()
                        .mapToDouble(y -> range().mapToDouble(x -> 1.0 / (1 + x + y)).sum()).toArray()));
    }

    private static List<Trial> rarePaths() {
        ThreadLocal<int[]> buffer = ThreadLocal.withInitial(() -> new int[1]);
        int[] out = new int[5000];
        return List.of(
                taken("aDeadPrint", () -> {
                    range().forEach(i -> {
                        if (out[i] < 0) System.out.println(i);
                        out[i] = i;
                    });
                    return out;
                }),
                taken("aColour", () ->
                        new Color(0).getRGB() + range().map(i -> new Color(i % 256, 3, 4).getRGB()).sum()),
                taken("aRareLock", () -> {
                    List<Integer> rare = new Vector<>();
                    range().forEach(i -> {
                        out[i] += 2;
                        if (i % 500 == 499) rare.add(i);
                    });
                    return List.of(new TreeSet<>(rare), Arrays.hashCode(out));
                }),
                taken("aNewClass", () ->
                        range().mapToObj(i -> new Point(i < 99 ? i : i + Late.OFFSET[0], 0)).toArray()),
                taken("aThreadsBufferIsReadAtOnce", () -> range().mapToObj(i -> {
                    int[] cell = i % 50 < 2 ? buffer.get() : new int[1];
                    cell[0] = i;
                    return cell;
                }).collect(() -> new long[1], (sum, cell) -> sum[0] += cell[0], (sum, more) -> sum[0] += more[0])),
                taken("evenAfterAStore", () -> range().mapToObj(i -> {
                    out[i]++;
                    int[] cell = i % 50 < 2 ? buffer.get() : new int[1];
                    cell[0] = i;
                    return cell;
                }).collect(() -> new long[1], (sum, cell) -> sum[0] += cell[0], (sum, more) -> sum[0] += more[0])),
                taken("andSoIsOneThatAFilterFills", () -> range().filter(i -> {
                    if (i % 50 > 2) return false;
                    buffer.get()[0] = i;
                    return true;
                }).collect(() -> new long[1], (sum, i) -> sum[0] += buffer.get()[0], (sum, more) -> sum[0] += more[0])),
                taken("aPermitIsGivenBackBeforeTheNextIsTaken", () -> permits(i -> i)),
                taken("evenIfTheMapHasStored", () -> permits(i -> out[i] = i)),
                taken("lowerItemsArriveBeforeAnException", () -> arrivals(i -> 9 / (i - 50))),
                taken("evenIfThatFollowsAStore", () -> arrivals(i -> (out[i] = 9) / (i - 50))));
    }

    private static double permits(IntUnaryOperator first) {
        Semaphore permit = new Semaphore(1);
        return range().mapToDouble(i -> {
            int value = first.applyAsInt(i);
            if (i % 50 < 2) permit.acquireUninterruptibly();
            return value;
        }).peek(value -> {
            if (value % 50 < 2) permit.release();
        }).sum();
    }

    /** The map throws at item 50. */
    private static boolean arrivals(IntUnaryOperator map) {
        AtomicInteger count = new AtomicInteger();
        try {
            range().map(map).forEachOrdered(value -> count.incrementAndGet());
        } catch (ArithmeticException zero) {
            return count.get() == 50;
        }
        return false;
    }

    /** The caller does not help, as it might if it waited for a task of the pool's. */
    static Object inPool(int threads, Callable<Object> code) {
        ForkJoinPool pool = new ForkJoinPool(threads);
        CompletableFuture<Object> result = new CompletableFuture<>();
        pool.execute(() -> {
            try {
                result.complete(code.call());
            } catch (Exception thrown) {
                result.completeExceptionally(thrown);
            }
        });
        try {
            return result.join();
        } finally {
            pool.shutdown();
        }
    }

    private StagedStreams() {}
}
