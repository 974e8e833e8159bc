package dev.sunda.agent;

import static dev.sunda.agent.Trial.taken;

import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Device;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Spliterator;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/** Streams that the agent takes. */
final class KnownStreams {
    private static final int N = 5000;

    static final class Cell {
        int value;

        Cell(int value) {
            this.value = value;
        }
    }

    /** The JDK's source reads the list's array, and calls none of these. */
    @SuppressWarnings("serial")
    private static final class Secretive extends ArrayList<Cell> {
        @Override
        public Cell get(int index) {
            throw new UnsupportedOperationException();
        }

        @Override
        public Object[] toArray() {
            throw new UnsupportedOperationException();
        }
    }

    static List<Trial> all() {
        return Stream.of(few(), ranges(), elements(), reductions(), OrderedStreams.all())
                .flatMap(List::stream).toList();
    }

    /** One of each family. */
    static List<Trial> few() {
        return List.of(
                taken("range", () -> visits(IntStream.range(0, N), 0, N)),
                taken("setAllDoubles", () -> {
                    double[] out = new double[N];
                    Arrays.parallelSetAll(out, i -> Math.sqrt(i));
                    return out;
                }),
                taken("arrayList", () -> doubled(filled(new ArrayList<>()))),
                taken("sumOfLongs", () -> range().mapToLong(i -> (long) i * i * i).sum()),
                taken("filteredToArray", () -> range().filter(i -> i % 3 == 0).map(i -> i * i).toArray()),
                taken("objectsToList", () -> values(range().mapToObj(i -> new Cell(i * 7)).toList())),
                taken("aCompensatedSum", () -> OrderedStreams.spikes(N)),
                taken("maxOfInts", () -> range().map(i -> -1 - (i - 77) * (i - 77)).max()));
    }

    private static List<Trial> ranges() {
        int least = Integer.MIN_VALUE, most = Integer.MAX_VALUE;
        return List.of(
                taken("negativeRange", () -> visits(IntStream.range(-40, 60), -50, 200)),
                taken("rangeFromTheLeastInt", () -> visits(IntStream.range(least, least + 50), least, 100)),
                taken("rangeToTheGreatestInt", () -> visits(IntStream.rangeClosed(most - 9, most), most - 19, 20)),
                taken("closedRangeOfOne", () -> visits(IntStream.rangeClosed(4, 4), 0, 9)),
                taken("anItemThrows", () -> visits(IntStream.range(0, N), 0, N - 1)),
                taken("usedTwice", () -> {
                    IntStream stream = IntStream.range(0, N);
                    visits(stream, 0, N);
                    return visits(stream, 0, N);
                }),
                taken("closedOnlyOnRequest", () -> {
                    int[] closings = new int[2];
                    try (IntStream stream = IntStream.range(0, N).onClose(() -> closings[0]++)) {
                        visits(stream, 0, N);
                        closings[1] = closings[0];
                    }
                    return closings;
                }),
                taken("aSourceThatWasBegun", () -> {
                    Spliterator.OfInt source = IntStream.rangeClosed(0, N).spliterator();
                    source.tryAdvance((int first) -> {});
                    source.trySplit();
                    int[] visits = visits(StreamSupport.intStream(source, true), 0, N + 1);
                    return new Object[] {visits, source.estimateSize()};
                }),
                taken("withASequentialStreamInside", () -> {
                    int[] out = new int[N];
                    IntStream.range(0, N).parallel().forEach(i -> out[i] = IntStream.range(0, i % 9).sum());
                    return out;
                }),
                taken("insideALaunchThatHasStored", () -> {
                    int[] starts = new int[3];
                    int[][] rows = new int[starts.length][];
                    new Device("cpu").select(false, () -> Sunda.forEach(rows.length, y -> {
                        starts[y]++;
                        rows[y] = y == 1 ? visits(IntStream.range(y, 99), 0, 99) : starts;
                    }));
                    return rows;
                }),
                taken("insideAnotherStream", () -> {
                    int[][] rows = new int[16][];
                    IntStream.range(0, rows.length).parallel()
                            .forEach(y -> rows[y] = visits(IntStream.range(y, 99), 0, 99));
                    return rows;
                }));
    }

    private static List<Trial> elements() {
        return List.of(
                taken("setAllInts", () -> {
                    int[] out = new int[N];
                    Arrays.parallelSetAll(out, i -> i * 31 + 7);
                    return out;
                }),
                taken("setAllLongs", () -> {
                    long[] out = new long[N];
                    Arrays.parallelSetAll(out, i -> (long) i << 33);
                    return out;
                }),
                taken("setAllObjects", () -> {
                    Cell[] out = new Cell[N];
                    Arrays.parallelSetAll(out, i -> new Cell(i * 3));
                    return values(Arrays.asList(out));
                }),
                taken("setAllOfTheWrongClass", () -> {
                    Object[] out = new String[N];
                    Arrays.parallelSetAll(out, Cell::new);
                    return out;
                }),
                taken("partOfAnArray", () -> {
                    Cell[] cells = filled(new ArrayList<>()).toArray(Cell[]::new);
                    twice(Arrays.stream(cells, 10, N - 10).parallel());
                    twice(Stream.of(cells).parallel());
                    twice(Arrays.asList(cells).parallelStream());
                    return values(Arrays.asList(cells));
                }),
                taken("arraysOfNumbers", () -> {
                    int[] out = new int[N], ints = IntStream.range(0, N).map(i -> N - 1 - i).toArray();
                    Arrays.stream(ints, 1, N).parallel().forEach(k -> out[k] += 1);
                    Arrays.stream(IntStream.of(ints).asLongStream().toArray(), 2, 90).parallel()
                            .forEach(k -> out[(int) k] += 2);
                    Arrays.stream(IntStream.of(ints).asDoubleStream().toArray(), 3, 700).parallel()
                            .forEach(k -> out[(int) k] += 4);
                    return out;
                }),
                taken("subclassOfArrayList", () -> doubled(filled(new Secretive()))),
                taken("aListIsBoundLate", () -> {
                    List<Cell> cells = new ArrayList<>();
                    Stream<Cell> stream = cells.parallelStream();
                    filled(cells);
                    twice(stream);
                    return values(cells);
                }),
                taken("aListThatChangedOnceBound", () -> {
                    List<Cell> cells = filled(new ArrayList<>());
                    Spliterator<Cell> source = cells.spliterator();
                    source.estimateSize();
                    cells.add(new Cell(0));
                    twice(StreamSupport.stream(source, true));
                    return values(cells);
                }),
                taken("anItemChangesTheList", () -> {
                    ArrayList<Cell> cells = filled(new ArrayList<>(2 * N));
                    cells.parallelStream().forEach(cell -> {
                        if (cell.value == 9) cells.add(cell);
                    });
                    return cells.size();
                }));
    }

    private static List<Trial> reductions() {
        double infinity = Double.POSITIVE_INFINITY;
        return List.of(
                taken("sumOfIntsWraps", () -> IntStream.rangeClosed(-7, N).parallel().map(i -> i << 19).sum()),
                taken("sumOfDoubles", () -> sum(i -> i * 0.25)),
                taken("specialSums", () -> List.of(
                        sumWith(infinity, 1), sumWith(-infinity, -infinity), sumWith(infinity, -infinity),
                        sumWith(Double.NaN, 1), sumWith(Double.MAX_VALUE, Double.MAX_VALUE))),
                taken("aSumOfTenths", () -> sum(i -> 0.1)),
                taken("minOfDoubles", () -> Stream.of(-0.0, Double.NaN, 5.0).mapToDouble(odd -> odd)
                        .mapToObj(odd -> range().mapToDouble(i -> i == 99 ? odd : 0.0).min()).toList()),
                taken("minOfOneLong", () -> IntStream.range(5, 6).parallel().mapToLong(i -> 1L << 8 * i).min()),
                taken("keepsTheOrderOfOperands", () -> List.of(
                        range().mapToLong(KnownStreams::line).reduce(1L << 32, KnownStreams::compose),
                        range().mapToLong(KnownStreams::line).reduce(KnownStreams::compose))),
                taken("theLastOfInts", () -> range().map(i -> 3 * i).reduce((left, right) -> right)),
                taken("productOfDoubles", () -> range().mapToDouble(i -> i % 100 == 0 ? -2 : 1)
                        .reduce(1, (a, b) -> a * b)),
                taken("everyKindOfMap", () -> IntStream.range(-9, N).map(i -> i * 3).parallel().map(i -> i ^ 5)
                        .mapToLong(i -> (long) i << 30).map(i -> i + 1).mapToDouble(i -> i / 2.0).map(x -> -x)
                        .mapToLong(x -> (long) x).mapToInt(i -> (int) (i >> 20)).mapToDouble(i -> i * 0.5)
                        .mapToInt(x -> (int) x).sum()),
                taken("aMapRunsOnceForEachItem", () -> {
                    int[] runs = new int[N + 1];
                    runs[N] = range().map(i -> ++runs[i]).sum();
                    return runs;
                }),
                taken("aMapThrows", () -> range().map(i -> 100 / (i - 4000)).sum()));
    }

    static IntStream range() {
        return IntStream.range(0, N).parallel();
    }

    /** How often each int from {@code first} on was met. */
    static int[] visits(IntStream stream, int first, int count) {
        int[] visits = new int[count];
        stream.parallel().forEach(i -> visits[i - first]++);
        return visits;
    }

    private static double sum(IntToDoubleFunction term) {
        return range().mapToDouble(term).sum();
    }

    private static double sumWith(double one, double another) {
        return sum(i -> i == 3 ? one : i == N - 3 ? another : i);
    }

    /** The function {@code a * x + b} on ints, as two halves. */
    private static long line(int i) {
        return (long) (2 * i + 1) << 32 | i * i & 0xffff_ffffL;
    }

    private static long compose(long f, long g) {
        int slope = (int) (g >> 32);
        return (long) ((int) (f >> 32) * slope) << 32 | (int) f * slope + (int) g & 0xffff_ffffL;
    }

    static <L extends List<Cell>> L filled(L cells) {
        IntStream.range(0, N).forEach(i -> cells.add(new Cell(i)));
        return cells;
    }

    static void twice(Stream<Cell> cells) {
        cells.forEach(cell -> cell.value *= 2);
    }

    static int[] doubled(List<Cell> cells) {
        twice(cells.parallelStream());
        return values(cells);
    }

    private static int[] values(List<Cell> cells) {
        return cells.stream().mapToInt(cell -> cell.value).toArray();
    }

    private KnownStreams() {}
}
