package dev.sunda.fuzz;

import dev.sunda.FloatBinaryOperator;
import dev.sunda.IntToFloatFunction;
import dev.sunda.Placement;
import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.Pairs;
import dev.sunda.behaviour.harness.PlainLoop;
import dev.sunda.internal.auto.Routes;
import dev.sunda.internal.reduce.Sequence;
import java.util.function.BinaryOperator;
import java.util.function.DoubleBinaryOperator;
import java.util.function.IntBinaryOperator;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.function.LongBinaryOperator;
import java.util.function.Supplier;

/**
 * The call of the API that a generated program makes, on data that serves for one run. Its result is a reduction's
 * total, a scan's array, or a loop's count.
 *
 * @param plain the items, for a plain loop
 * @param expected gives the right result, once that loop has run
 * @param launch makes the call, and gives its result
 * @param routes the same call, for a test that chooses its route
 */
public record Call(Case plain, Supplier<Object> expected, Supplier<Object> launch, Supplier<Routes> routes) {
    Object make() {
        return launch.get();
    }

    public static Call loop(int count, IntConsumer body, Object[] outputs) {
        return new Call(Case.of(count, body, outputs), () -> count, () -> {
            Sunda.forEach(count, body);
            return count;
        }, () -> Routes.of(count, body));
    }

    public static Call reduceInt(
            int count, int identity, IntUnaryOperator map, IntBinaryOperator op, Object[] outputs) {
        return inPairs(new Integer[count], identity, map::applyAsInt, op::applyAsInt, outputs,
                () -> Sunda.reduceInt(count, identity, map, op), () -> Routes.ofInts(count, identity, map, op));
    }

    public static Call reduceLong(
            int count, long identity, IntToLongFunction map, LongBinaryOperator op, Object[] outputs) {
        return inPairs(new Long[count], identity, map::applyAsLong, op::applyAsLong, outputs,
                () -> Sunda.reduceLong(count, identity, map, op), () -> Routes.ofLongs(count, identity, map, op));
    }

    public static Call reduceFloat(
            int count, float identity, IntToFloatFunction map, FloatBinaryOperator op, Object[] outputs) {
        return inPairs(new Float[count], identity, map::applyAsFloat, op::applyAsFloat, outputs,
                () -> Sunda.reduceFloat(count, identity, map, op), () -> Routes.ofFloats(count, identity, map, op));
    }

    public static Call reduceDouble(
            int count, double identity, IntToDoubleFunction map, DoubleBinaryOperator op, Object[] outputs) {
        return inPairs(new Double[count], identity, map::applyAsDouble, op::applyAsDouble, outputs,
                () -> Sunda.reduceDouble(count, identity, map, op), () -> Routes.ofDoubles(count, identity, map, op));
    }

    private static <T> Call inPairs(T[] values, T identity, IntFunction<T> map, BinaryOperator<T> operator,
            Object[] outputs, Supplier<Object> launch, Supplier<Routes> routes) {
        return new Call(Case.of(values.length, PlainLoop.keeping(map, values), outputs),
                () -> Pairs.reduce(values.length, identity, item -> values[item], operator), launch, routes);
    }

    /** Both {@code scan} and {@code reference} work on the sequence's array. */
    public static Call scan(Sequence sequence, int from, int to, Runnable scan, Runnable reference) {
        return new Call(Case.of(0, item -> {}), arrayAfter(reference, sequence), arrayAfter(scan, sequence),
                () -> Routes.of(sequence, from, to));
    }

    private static Supplier<Object> arrayAfter(Runnable scan, Sequence sequence) {
        return () -> {
            scan.run();
            return sequence.array();
        };
    }

    public static Runnable onJvm(Runnable scan) {
        return () -> {
            Placement placement = Sunda.placeOn("jvm", 1);
            try (placement) {
                scan.run();
            }
        };
    }
}
