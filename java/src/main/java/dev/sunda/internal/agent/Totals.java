package dev.sunda.internal.agent;

import static dev.sunda.internal.agent.Sample.FROM;
import static dev.sunda.internal.agent.Sample.FUNCTION;

import dev.sunda.internal.StreamJobs;
import dev.sunda.internal.agent.Probe.Part;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.DoubleBinaryOperator;
import java.util.function.IntBinaryOperator;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.function.LongBinaryOperator;
import java.util.function.ObjDoubleConsumer;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Knows a mapped range's {@code reduce}, of which the JDK makes {@code min}, {@code max} and two of its sums. */
final class Totals {
    private enum Type { INT, LONG, DOUBLE }

    /** @param identity null where the result is an optional */
    private record Reduce(Type type, Part operator, Part identity) {}

    private final Stages stages;

    /** By the class of the operation. */
    private final Map<Class<?>, Reduce> reduces = new HashMap<>();

    /** The sum of doubles is a {@code collect}, and is known by the class of its accumulator. */
    private final Part accumulator;
    private final Class<?> summing;

    Totals(Probe probe, Stages stages) {
        this.stages = stages;
        for (Type type : Type.values()) {
            learnReduce(probe, type);
        }
        for (double sum : new double[] {Math.PI, Double.NEGATIVE_INFINITY}) {
            probe.expect(summation(sum));
            Probe.require(DoubleStream.empty().parallel().sum() == sum, "a sum of doubles is kept in another form");
        }
        accumulator = probe.holdingA(probe.captured().operation, ObjDoubleConsumer.class);
        summing = accumulator.of(probe.captured().operation).getClass();
    }

    private void learnReduce(Probe probe, Type type) {
        Object identity = boxed(type, type == Type.DOUBLE ? Double.doubleToRawLongBits(FROM) : FROM);
        probe.expect(identity);
        switch (type) {
            case INT -> IntStream.empty().parallel().reduce(FROM, FUNCTION);
            case LONG -> LongStream.empty().parallel().reduce(FROM, FUNCTION);
            case DOUBLE -> DoubleStream.empty().parallel().reduce(FROM, FUNCTION);
        }
        Object operation = probe.captured().operation;
        learn(new Reduce(type, probe.holding(operation, FUNCTION), probe.holding(operation, identity)));
        probe.expect(optional(type, 0));
        switch (type) {
            case INT -> IntStream.empty().parallel().reduce(FUNCTION);
            case LONG -> LongStream.empty().parallel().reduce(FUNCTION);
            case DOUBLE -> DoubleStream.empty().parallel().reduce(FUNCTION);
        }
        learn(new Reduce(type, probe.holding(probe.captured().operation, FUNCTION), null));
    }

    private void learn(Reduce reduce) {
        Probe.require(reduces.put(reduce.operator.owner(), reduce) == null, "different reductions share a class");
    }

    /** The stream must be a mapped range. Returns whether it has run, by whichever means. */
    boolean offer(Evaluation stream) {
        Object operation = stream.operation;
        Reduce reduce = reduces.get(operation.getClass());
        boolean isSum = accumulator.isIn(operation) && accumulator.of(operation).getClass() == summing;
        if (reduce == null && !isSum || stream.count() == 0) {
            return false;
        }
        StreamJobs job = new StreamJobs(stream.count(), stages.functionOf(stream.lastStage), stream);
        Object map = stages.joined(stream.lastStage, stages.startOf(stream.source));
        OptionalLong total = isSum
                ? job.reduceDoubles(OptionalLong.of(bitsOf(0.0)), (IntToDoubleFunction) map, Double::sum)
                : run(job, reduce, operation, map);
        if (total.isPresent()) {
            long bits = total.getAsLong();
            stream.result = isSum
                    ? summation(Double.longBitsToDouble(bits))
                    : reduce.identity == null ? optional(reduce.type, bits) : boxed(reduce.type, bits);
            stream.finishSource();
        }
        return true;
    }

    private static OptionalLong run(StreamJobs job, Reduce reduce, Object operation, Object map) {
        OptionalLong identity = reduce.identity == null
                ? OptionalLong.empty()
                : OptionalLong.of(bitsOf((Number) reduce.identity.of(operation)));
        Object operator = reduce.operator.of(operation);
        return switch (reduce.type) {
            case INT -> job.reduceInts(identity, (IntUnaryOperator) map, (IntBinaryOperator) operator);
            case LONG -> job.reduceLongs(identity, (IntToLongFunction) map, (LongBinaryOperator) operator);
            case DOUBLE -> job.reduceDoubles(identity, (IntToDoubleFunction) map, (DoubleBinaryOperator) operator);
        };
    }

    private static long bitsOf(Number number) {
        return number instanceof Double real ? Double.doubleToRawLongBits(real) : number.longValue();
    }

    private static Object boxed(Type type, long bits) {
        return switch (type) {
            case INT -> Integer.valueOf((int) bits);
            case LONG -> Long.valueOf(bits);
            case DOUBLE -> Double.valueOf(Double.longBitsToDouble(bits));
        };
    }

    private static Object optional(Type type, long bits) {
        return switch (type) {
            case INT -> OptionalInt.of((int) bits);
            case LONG -> OptionalLong.of(bits);
            case DOUBLE -> OptionalDouble.of(Double.longBitsToDouble(bits));
        };
    }

    /** As the JDK keeps a sum: compensated, its error, and plain. */
    private static double[] summation(double sum) {
        return new double[] {sum, 0, sum};
    }
}
