package dev.sunda;

import dev.sunda.internal.device.Devices;
import dev.sunda.internal.launch.Grids;
import dev.sunda.internal.launch.Launcher;
import dev.sunda.internal.launch.ThreadPlacement;
import dev.sunda.internal.reduce.Collect;
import dev.sunda.internal.reduce.Filter;
import dev.sunda.internal.reduce.Scan;
import dev.sunda.internal.reduce.Sequence;
import dev.sunda.internal.reduce.Terms;
import dev.sunda.internal.report.Counters;
import dev.sunda.internal.report.Explainer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import java.util.function.DoubleBinaryOperator;
import java.util.function.IntBinaryOperator;
import java.util.function.IntConsumer;
import java.util.function.IntPredicate;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.function.LongBinaryOperator;
import java.util.function.ObjIntConsumer;
import java.util.function.Supplier;

/**
 * Runs an ordinary Java lambda over an index range, on every SIMD lane and core, and gives the JVM's answer.
 *
 * <pre>{@code
 * float[] out = new float[x.length];
 * Sunda.forEach(out.length, i -> out[i] = a * x[i] + y[i]);
 * }</pre>
 *
 * <p>Five system properties are read at every launch:
 *
 * <dl>
 *   <dt>{@code sunda.device}
 *   <dd>{@code auto} (the default), {@code cpu}, {@code ptx}, {@code ptx:N}, {@code hsail} or {@code jvm}. Under
 *       {@code auto} a lambda starts on the JVM, and moves to where it proves fastest, with the same results.
 *   <dt>{@code sunda.math}
 *   <dd>{@code jvm} for the running JVM's own bits of {@code Math.exp} and its kin, or {@code portable} for bits that
 *       are the same on every device. The default is {@code jvm} under {@code auto}, and otherwise {@code portable}.
 *   <dt>{@code sunda.objects}
 *   <dd>{@code auto} (the default), or {@code copy} to have the CPU copy objects that it could use in place.
 *   <dt>{@code sunda.strict}
 *   <dd>{@code true} to get an {@link OffloadException} where a lambda would otherwise move to the JVM.
 *   <dt>{@code sunda.dump}
 *   <dd>A directory that receives the text of each kernel as it is compiled.
 * </dl>
 *
 * <p>Two are read once. {@code sunda.report=true} prints at exit where each lambda ran and why, and
 * {@code sunda.cache.disk} is the most megabytes of machine code to keep for later runs, or {@code off}.
 */
public final class Sunda {
    /**
     * Runs {@code body} once for each index from 0 to {@code count - 1}, in parallel, and returns when all have ended.
     * It can replace {@code IntStream.range(0, count).parallel().forEach(body)}. As with the stream, interrupts are
     * ignored and items must not wait for each other.
     *
     * <p>Values are Java's, bit for bit, except that portable maths may differ within the error bounds that
     * {@link Math} states. If items throw, the caller gets the exception of the lowest such index: all lower items
     * have finished, and a higher one has run to its own end or exception, or has had no effect.
     *
     * <p>A body that cannot be compiled runs on the JVM under the same rules, and one log line says why. A call
     * inside another launch's item is compiled as a loop of that item, and so is a reduction.
     *
     * @param count the number of items; nothing runs if it is zero or negative
     * @param body the work of one item, given its index
     * @throws NullPointerException if {@code body} is null
     * @throws IllegalArgumentException if one of the properties has an unknown value
     * @throws OffloadException in strict mode, if the device is absent or cannot run {@code body}; on a named device,
     *     if a GPU's driver fails or its memory runs out, when some items may have run, or if items used
     *     the result of an update to a copy of an atomic that another thread changed meanwhile
     */
    public static void forEach(int count, IntConsumer body) {
        Launcher.forEach(count, Objects.requireNonNull(body, "body"));
    }

    /**
     * Runs {@code body} once for each cell of a grid. The cells are in the order of their rows, so the first index
     * varies fastest, and it is quickest if that one moves along the arrays.
     *
     * <pre>{@code
     * Sunda.forEach(width, height, (x, y) -> pixels[y * width + x] = shade(x, y));
     * }</pre>
     *
     * @param width the number of columns; nothing runs if any extent is zero or negative
     * @param height the number of rows
     * @param body the work of one cell, which counts as item {@code y * width + x}
     * @throws NullPointerException if {@code body} is null
     * @throws IllegalArgumentException if there are more than {@link Integer#MAX_VALUE} cells
     * @see #forEach(int, IntConsumer)
     */
    public static void forEach(int width, int height, IntBiConsumer body) {
        Launcher.forEach(width, height, Objects.requireNonNull(body, "body"));
    }

    /**
     * Runs {@code body} once for each cell of a grid of three dimensions.
     *
     * @param width the number of columns; nothing runs if any extent is zero or negative
     * @param height the number of rows
     * @param depth the number of layers
     * @param body the work of one cell, which counts as item {@code (z * height + y) * width + x}
     * @throws NullPointerException if {@code body} is null
     * @throws IllegalArgumentException if there are more than {@link Integer#MAX_VALUE} cells
     * @see #forEach(int, int, IntBiConsumer)
     */
    public static void forEach(int width, int height, int depth, IntTriConsumer body) {
        Launcher.forEach(width, height, depth, Objects.requireNonNull(body, "body"));
    }

    /**
     * Runs {@code body} once for each element of an array, as {@code forEach(items.length, i -> body.accept(items[i]))}
     * would. Elements may be null, and may be the same object.
     *
     * <pre>{@code
     * Sunda.forEach(particles, p -> p.x += p.speed * dt);
     * }</pre>
     *
     * <p>A device may work on copies of the fields that the body uses, and writes back only those that it changed. So
     * another thread may see the changes some time after they are made, and at the latest when this method returns.
     *
     * @param <T> the type of the elements
     * @param items the elements, whose positions decide which exception is thrown
     * @param body the work of one item, given its element
     * @throws NullPointerException if {@code items} or {@code body} is null
     * @see #forEach(int, IntConsumer)
     */
    public static <T> void forEach(T[] items, Consumer<? super T> body) {
        Launcher.forEach(Objects.requireNonNull(items, "items"), Objects.requireNonNull(body, "body"));
    }

    /**
     * Runs {@code body} once for each element that a list has when this method is called. The list may be of any class,
     * and later changes to it, even by {@code body}, do not change which items run.
     *
     * @param <T> the type of the elements
     * @param items the elements, whose positions decide which exception is thrown
     * @param body the work of one item, given its element
     * @throws NullPointerException if {@code items} or {@code body} is null
     * @see #forEach(Object[], Consumer)
     */
    public static <T> void forEach(List<T> items, Consumer<? super T> body) {
        Objects.requireNonNull(body, "body");
        Launcher.forEach(Objects.requireNonNull(items, "items").toArray(), body);
    }

    /**
     * Computes a value for each index from 0 to {@code count - 1}, in parallel, and combines the values. It can replace
     * {@code IntStream.range(0, count).parallel().map(map).reduce(identity, operator)}.
     *
     * <pre>{@code
     * int hits = Sunda.reduceInt(n, 0, i -> x[i] > limit ? 1 : 0, Integer::sum);
     * }</pre>
     *
     * <p>Neighbours are combined in pairs, then those results in pairs, and so on; at the end, {@code identity} is
     * combined with the total. Operands never change places, so the operator need not be commutative. The order depends
     * on {@code count} alone, so a floating-point sum has the same bits on every device and any number of cores.
     *
     * <p>{@code map} runs as a body of {@link #forEach(int, IntConsumer)} does. If it or the operator throws, the
     * caller gets the exception of the lowest index, where a combination counts as the last index that it covers.
     *
     * @param count the number of items
     * @param identity the result if {@code count} is zero or negative
     * @param map the value of one item, given its index
     * @param operator an associative function without side effects
     * @return the values combined
     * @throws NullPointerException if {@code map} or {@code operator} is null
     * @throws OffloadException as for {@link #forEach(int, IntConsumer)}
     */
    public static int reduceInt(int count, int identity, IntUnaryOperator map, IntBinaryOperator operator) {
        return (int) new Terms.OfInt(map, operator).reduce(count, identity);
    }

    /**
     * Does for {@code long} values what {@link #reduceInt} does.
     *
     * <pre>{@code
     * long total = Sunda.reduceLong(n, 0, i -> sizes[i], Long::sum);
     * }</pre>
     *
     * @param count the number of items
     * @param identity the result if {@code count} is zero or negative
     * @param map the value of one item, given its index
     * @param operator an associative function without side effects
     * @return the values combined
     */
    public static long reduceLong(int count, long identity, IntToLongFunction map, LongBinaryOperator operator) {
        return new Terms.OfLong(map, operator).reduce(count, identity);
    }

    /**
     * Does for {@code float} values what {@link #reduceInt} does.
     *
     * <pre>{@code
     * float least = Sunda.reduceFloat(n, Float.POSITIVE_INFINITY, i -> x[i], Math::min);
     * }</pre>
     *
     * @param count the number of items
     * @param identity the result if {@code count} is zero or negative
     * @param map the value of one item, given its index
     * @param operator an associative function without side effects
     * @return the values combined
     */
    public static float reduceFloat(int count, float identity, IntToFloatFunction map, FloatBinaryOperator operator) {
        long bits = new Terms.OfFloat(map, operator).reduce(count, Float.floatToRawIntBits(identity));
        return Float.intBitsToFloat((int) bits);
    }

    /**
     * Does for {@code double} values what {@link #reduceInt} does.
     *
     * <pre>{@code
     * double dot = Sunda.reduceDouble(n, 0, i -> x[i] * y[i], Double::sum);
     * }</pre>
     *
     * @param count the number of items
     * @param identity the result if {@code count} is zero or negative
     * @param map the value of one item, given its index
     * @param operator an associative function without side effects
     * @return the values combined
     */
    public static double reduceDouble(
            int count, double identity, IntToDoubleFunction map, DoubleBinaryOperator operator) {
        long bits = new Terms.OfDouble(map, operator).reduce(count, Double.doubleToRawLongBits(identity));
        return Double.longBitsToDouble(bits);
    }

    /**
     * Accumulates the indices from 0 to {@code count - 1} into containers, in parallel, and combines those. It can
     * replace {@code IntStream.range(0, count).parallel().collect(supplier, accumulator, combiner)}.
     *
     * <pre>{@code
     * int[] bins = Sunda.collect(n, () -> new int[256], (mine, i) -> mine[pixels[i] & 255]++,
     *         (left, right) -> Arrays.setAll(left, bin -> left[bin] + right[bin]));
     * }</pre>
     *
     * <p>Each container gets a run of consecutive indices, in order. The runs depend on {@code count} alone, and there
     * are at most 32. Neighbours are combined in pairs, then those results in pairs, and so on. The supplier and the
     * combiner run on the calling thread. If the accumulator throws, the caller gets the exception of the lowest index.
     *
     * @param <A> the type of the containers
     * @param count the number of items
     * @param supplier makes a new, empty container
     * @param accumulator adds an index to a container
     * @param combiner adds the second container to the first
     * @return the first container, which is empty if {@code count} is zero or negative
     * @throws NullPointerException if any of the three functions is null
     * @throws OffloadException as for {@link #forEach(int, IntConsumer)}
     */
    public static <A> A collect(
            int count, Supplier<A> supplier, ObjIntConsumer<A> accumulator, BiConsumer<A, A> combiner) {
        return Collect.run(count, Objects.requireNonNull(supplier, "supplier"),
                Objects.requireNonNull(accumulator, "accumulator"), Objects.requireNonNull(combiner, "combiner"));
    }

    /**
     * Tests each index from 0 to {@code count - 1}, in parallel. It can replace
     * {@code IntStream.range(0, count).parallel().filter(test).toArray()}.
     *
     * <pre>{@code
     * int[] late = Sunda.filter(n, i -> arrival[i] > deadline[i]);
     * }</pre>
     *
     * @param count the number of items
     * @param test runs once for each index, as a body of {@link #forEach(int, IntConsumer)} does
     * @return the indices that pass, in order
     * @throws NullPointerException if {@code test} is null
     * @throws OffloadException as for {@link #forEach(int, IntConsumer)}
     */
    public static int[] filter(int count, IntPredicate test) {
        return Filter.run(count, Objects.requireNonNull(test, "test"));
    }

    /**
     * Replaces each element by the combination of all up to it, as {@link Arrays#parallelPrefix(int[],
     * IntBinaryOperator)} does.
     *
     * <pre>{@code
     * Sunda.parallelPrefix(counts, Integer::sum);    // {2, 1, 0, 3} becomes {2, 3, 3, 6}
     * }</pre>
     *
     * <p>Operands never change places, and the order of combination depends on the length alone. If the operator
     * throws, some elements will have been replaced, and of several exceptions the caller may get any.
     *
     * @param array the elements
     * @param operator an associative function without side effects
     * @throws NullPointerException if {@code array} or {@code operator} is null
     */
    public static void parallelPrefix(int[] array, IntBinaryOperator operator) {
        parallelPrefix(array, 0, Objects.requireNonNull(array, "array").length, operator);
    }

    /**
     * Scans a range of an array, as {@link #parallelPrefix(int[], IntBinaryOperator)} scans a whole one.
     *
     * @param array the elements
     * @param from the first index of the range
     * @param to the index after its last
     * @param operator an associative function without side effects
     * @throws NullPointerException if {@code array} or {@code operator} is null
     * @throws IllegalArgumentException if {@code from} is greater than {@code to}
     * @throws ArrayIndexOutOfBoundsException if the range is not within the array
     */
    public static void parallelPrefix(int[] array, int from, int to, IntBinaryOperator operator) {
        Scan.run(new Sequence.OfInts(array, operator), from, to);
    }

    /**
     * Does for {@code long} values what {@link #parallelPrefix(int[], IntBinaryOperator)} does.
     *
     * @param array the elements
     * @param operator an associative function without side effects
     */
    public static void parallelPrefix(long[] array, LongBinaryOperator operator) {
        parallelPrefix(array, 0, Objects.requireNonNull(array, "array").length, operator);
    }

    /**
     * Does for {@code long} values what {@link #parallelPrefix(int[], int, int, IntBinaryOperator)} does.
     *
     * @param array the elements
     * @param from the first index of the range
     * @param to the index after its last
     * @param operator an associative function without side effects
     */
    public static void parallelPrefix(long[] array, int from, int to, LongBinaryOperator operator) {
        Scan.run(new Sequence.OfLongs(array, operator), from, to);
    }

    /**
     * Does for {@code float} values what {@link #parallelPrefix(int[], IntBinaryOperator)} does.
     *
     * @param array the elements
     * @param operator an associative function without side effects
     */
    public static void parallelPrefix(float[] array, FloatBinaryOperator operator) {
        parallelPrefix(array, 0, Objects.requireNonNull(array, "array").length, operator);
    }

    /**
     * Does for {@code float} values what {@link #parallelPrefix(int[], int, int, IntBinaryOperator)} does.
     *
     * @param array the elements
     * @param from the first index of the range
     * @param to the index after its last
     * @param operator an associative function without side effects
     */
    public static void parallelPrefix(float[] array, int from, int to, FloatBinaryOperator operator) {
        Scan.run(new Sequence.OfFloats(array, operator), from, to);
    }

    /**
     * Does for {@code double} values what {@link #parallelPrefix(int[], IntBinaryOperator)} does.
     *
     * @param array the elements
     * @param operator an associative function without side effects
     */
    public static void parallelPrefix(double[] array, DoubleBinaryOperator operator) {
        parallelPrefix(array, 0, Objects.requireNonNull(array, "array").length, operator);
    }

    /**
     * Does for {@code double} values what {@link #parallelPrefix(int[], int, int, IntBinaryOperator)} does.
     *
     * @param array the elements
     * @param from the first index of the range
     * @param to the index after its last
     * @param operator an associative function without side effects
     */
    public static void parallelPrefix(double[] array, int from, int to, DoubleBinaryOperator operator) {
        Scan.run(new Sequence.OfDoubles(array, operator), from, to);
    }

    /**
     * Does for objects what {@link #parallelPrefix(int[], IntBinaryOperator)} does.
     *
     * @param <T> the type of the elements
     * @param array the elements
     * @param operator an associative function without side effects
     */
    public static <T> void parallelPrefix(T[] array, BinaryOperator<T> operator) {
        parallelPrefix(array, 0, Objects.requireNonNull(array, "array").length, operator);
    }

    /**
     * Does for objects what {@link #parallelPrefix(int[], int, int, IntBinaryOperator)} does.
     *
     * @param <T> the type of the elements
     * @param array the elements
     * @param from the first index of the range
     * @param to the index after its last
     * @param operator an associative function without side effects
     */
    public static <T> void parallelPrefix(T[] array, int from, int to, BinaryOperator<T> operator) {
        Scan.run(new Sequence.OfObjects<>(array, operator), from, to);
    }

    /**
     * Keeps data on the device between launches, until the scope that this returns is closed.
     *
     * @param arrays arrays, buffers, segments, collections of {@code java.util} or objects of the program's own
     *     classes, each of which stands for all of those that it leads to
     * @return the scope, for a try-with-resources statement
     * @throws NullPointerException if any of them is null
     * @throws IllegalArgumentException if any of them is something else
     * @throws IllegalStateException if the arena of a buffer or a segment is closed
     */
    public static Resident resident(Object... arrays) {
        return new Resident(arrays);
    }

    /**
     * Sends the calling thread's launches to a device, and limits the cores that they use, until the scope that this
     * returns is closed.
     *
     * @param device any value of {@code sunda.device}, in place of that property's
     * @param cores the most threads that run a launch's items or copy its arrays, the caller's included
     * @return the scope, for a try-with-resources statement
     * @throws NullPointerException if {@code device} is null
     * @throws IllegalArgumentException if {@code device} is unknown, or {@code cores} is less than 1
     */
    public static Placement placeOn(String device, int cores) {
        return new Placement(ThreadPlacement.open(device, cores));
    }

    /**
     * Compiles {@code body} without running it, and says where it would run and why, how many lanes it gets, which
     * gathers and checks remain, what is copied, and at which Java lines items are handed back.
     *
     * @param body the work of one item
     * @return lines for people to read, whose form may change
     * @throws NullPointerException if {@code body} is null
     */
    public static String explain(IntConsumer body) {
        return Explainer.explain(Objects.requireNonNull(body, "body"));
    }

    /**
     * Explains a launch of a given size, on which the device and the bytes copied may depend.
     *
     * @param count the number of items
     * @param body the work of one item
     * @return lines for people to read, whose form may change
     * @throws NullPointerException if {@code body} is null
     * @see #explain(IntConsumer)
     */
    public static String explain(int count, IntConsumer body) {
        return Explainer.explain(count, Objects.requireNonNull(body, "body"));
    }

    /**
     * Explains a launch over a grid.
     *
     * @param width the number of columns
     * @param height the number of rows
     * @param body the work of one cell
     * @return lines for people to read, whose form may change
     * @throws NullPointerException if {@code body} is null
     * @throws IllegalArgumentException if there are more than {@link Integer#MAX_VALUE} cells
     * @see #explain(IntConsumer)
     */
    public static String explain(int width, int height, IntBiConsumer body) {
        int cells = Grids.cells(width, height);
        return Explainer.explain(cells, new Grids.Plane(width, Objects.requireNonNull(body, "body")));
    }

    /**
     * Explains a launch over a grid of three dimensions.
     *
     * @param width the number of columns
     * @param height the number of rows
     * @param depth the number of layers
     * @param body the work of one cell
     * @return lines for people to read, whose form may change
     * @throws NullPointerException if {@code body} is null
     * @throws IllegalArgumentException if there are more than {@link Integer#MAX_VALUE} cells
     * @see #explain(IntConsumer)
     */
    public static String explain(int width, int height, int depth, IntTriConsumer body) {
        int cells = Grids.cells(width, height, depth);
        return Explainer.explain(cells, new Grids.Space(width, height, Objects.requireNonNull(body, "body")));
    }

    /**
     * Explains a launch over the elements of an array.
     *
     * @param <T> the type of the elements
     * @param items the elements
     * @param body the work of one item, given its element
     * @return lines for people to read, whose form may change
     * @throws NullPointerException if {@code items} or {@code body} is null
     * @see #explain(IntConsumer)
     */
    public static <T> String explain(T[] items, Consumer<? super T> body) {
        Objects.requireNonNull(body, "body");
        return Explainer.explain(Objects.requireNonNull(items, "items").length, Launcher.eachOf(items, body));
    }

    /**
     * Explains a launch over the elements of a list.
     *
     * @param <T> the type of the elements
     * @param items the elements
     * @param body the work of one item, given its element
     * @return lines for people to read, whose form may change
     * @throws NullPointerException if {@code items} or {@code body} is null
     * @see #explain(IntConsumer)
     */
    public static <T> String explain(List<T> items, Consumer<? super T> body) {
        Object[] elements = Objects.requireNonNull(items, "items").toArray();
        return Explainer.explain(elements.length, Launcher.eachOf(elements, Objects.requireNonNull(body, "body")));
    }

    /**
     * Explains a call of {@link #reduceInt}.
     *
     * @param count the number of items
     * @param map the value of one item, given its index
     * @param operator an associative function without side effects
     * @return lines for people to read, whose form may change
     * @throws NullPointerException if {@code map} or {@code operator} is null
     * @see #explain(IntConsumer)
     */
    public static String explainReduceInt(int count, IntUnaryOperator map, IntBinaryOperator operator) {
        return Explainer.explain(count, new Terms.OfInt(map, operator));
    }

    /**
     * Explains a call of {@link #reduceLong}.
     *
     * @param count the number of items
     * @param map the value of one item, given its index
     * @param operator an associative function without side effects
     * @return lines for people to read, whose form may change
     * @throws NullPointerException if {@code map} or {@code operator} is null
     * @see #explain(IntConsumer)
     */
    public static String explainReduceLong(int count, IntToLongFunction map, LongBinaryOperator operator) {
        return Explainer.explain(count, new Terms.OfLong(map, operator));
    }

    /**
     * Explains a call of {@link #reduceFloat}.
     *
     * @param count the number of items
     * @param map the value of one item, given its index
     * @param operator an associative function without side effects
     * @return lines for people to read, whose form may change
     * @throws NullPointerException if {@code map} or {@code operator} is null
     * @see #explain(IntConsumer)
     */
    public static String explainReduceFloat(int count, IntToFloatFunction map, FloatBinaryOperator operator) {
        return Explainer.explain(count, new Terms.OfFloat(map, operator));
    }

    /**
     * Explains a call of {@link #reduceDouble}.
     *
     * @param count the number of items
     * @param map the value of one item, given its index
     * @param operator an associative function without side effects
     * @return lines for people to read, whose form may change
     * @throws NullPointerException if {@code map} or {@code operator} is null
     * @see #explain(IntConsumer)
     */
    public static String explainReduceDouble(int count, IntToDoubleFunction map, DoubleBinaryOperator operator) {
        return Explainer.explain(count, new Terms.OfDouble(map, operator));
    }

    /**
     * Tells what has run where in this process.
     *
     * @return a snapshot, which later launches do not change
     */
    public static Statistics statistics() {
        return new Statistics(Counters.snapshot());
    }

    /**
     * Lists the devices, absent ones included. It loads the drivers and initialises Okra, but makes no CUDA context.
     *
     * @return {@code cpu}, each NVIDIA card or an absent {@code ptx}, {@code hsail} and {@code jvm}, in that order
     */
    public static List<Device> devices() {
        return Devices.list().stream().map(Device::new).toList();
    }

    /**
     * Probes for GPUs, as {@link #devices} does.
     *
     * @return those of {@code PTX} and {@code HSAIL} that have a device that is present
     */
    public static List<String> gpuArchitectures() {
        return Devices.gpuArchitectures();
    }

    /**
     * Counts the GPUs on which this process has a context now. It loads nothing.
     *
     * @return the NVIDIA cards that a launch or {@code PtxBackend} has readied, and one more if Okra is initialised
     */
    public static int initializedGpuCount() {
        return Devices.initializedGpuCount();
    }

    private Sunda() {}
}
