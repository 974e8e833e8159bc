package dev.sunda.internal.agent;

import static dev.sunda.internal.agent.Sample.FROM;
import static dev.sunda.internal.agent.Sample.FUNCTION;

import dev.sunda.internal.agent.Probe.Part;
import dev.sunda.internal.stream.StreamJobs;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.IntBinaryOperator;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.function.LongBinaryOperator;
import java.util.function.ObjDoubleConsumer;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Knows a mapped range's {@code reduce}, of which the JDK makes {@code min}, {@code max} and two of its sums. A device
 * applies only an operator whose result no order can change. For any other it computes the terms, and the JDK's own
 * operation splits and combines them.
 */
final class Totals {
    /** @param identity null where the result is an optional */
    private record Reduce(NumberType type, Part operator, Part identity) {}

    private final Stages stages;

    /** By the class of the operation. */
    private final Map<Class<?>, Reduce> reduces = new HashMap<>();

    /**
     * The classes of the operators in the JDK's sums, minima and maxima of ints and longs, which come with true
     * identities. Those of doubles are not among them, since the order decides which NaN they give.
     */
    private final Set<Class<?>> orderFree = new HashSet<>();

    /** The sum of doubles is a {@code collect}, and is known by the class of its accumulator. */
    private final Part accumulator;
    private final Class<?> summing;

    Totals(Probe probe, Stages stages) {
        this.stages = stages;
        for (NumberType type : NumberType.values()) {
            learnReduce(probe, type);
        }
        learnOrderFree(probe);
        probe.expect(new double[] {0, 0, 0});
        DoubleStream.empty().parallel().sum();
        accumulator = probe.holdingA(probe.captured().operation, ObjDoubleConsumer.class);
        summing = accumulator.of(probe.captured().operation).getClass();
    }

    private void learnReduce(Probe probe, NumberType type) {
        Object identity = type == NumberType.DOUBLE ? (Object) (double) FROM : boxed(type, FROM);
        probe.expect(identity);
        switch (type) {
            case INT -> IntStream.empty().parallel().reduce(FROM, FUNCTION);
            case LONG -> LongStream.empty().parallel().reduce(FROM, FUNCTION);
            case DOUBLE -> DoubleStream.empty().parallel().reduce(FROM, FUNCTION);
        }
        Object operation = probe.captured().operation;
        learn(new Reduce(type, probe.holding(operation, FUNCTION), probe.holding(operation, identity)));
        probe.expect(type == NumberType.DOUBLE ? OptionalDouble.empty() : optional(type, 0));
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

    private void learnOrderFree(Probe probe) {
        probe.expect(0);
        IntStream.empty().parallel().sum();
        learnOperator(probe.captured().operation);
        probe.expect(OptionalInt.empty());
        IntStream.empty().parallel().min();
        learnOperator(probe.captured().operation);
        probe.expect(OptionalInt.empty());
        IntStream.empty().parallel().max();
        learnOperator(probe.captured().operation);
        probe.expect(0L);
        LongStream.empty().parallel().sum();
        learnOperator(probe.captured().operation);
        probe.expect(OptionalLong.empty());
        LongStream.empty().parallel().min();
        learnOperator(probe.captured().operation);
        probe.expect(OptionalLong.empty());
        LongStream.empty().parallel().max();
        learnOperator(probe.captured().operation);
    }

    private void learnOperator(Object operation) {
        Reduce reduce = reduces.get(operation.getClass());
        Probe.require(reduce != null, "a sum, a minimum or a maximum is not a reduce");
        orderFree.add(reduce.operator.of(operation).getClass());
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
        boolean isTaken = !isSum && orderFree.contains(reduce.operator.of(operation).getClass())
                ? reduceOnDevice(job, reduce, map, stream)
                : reduceByJdk(job, isSum ? NumberType.DOUBLE : reduce.type, map, stream);
        if (isTaken) {
            stream.finishSource();
        }
        return true;
    }

    private static boolean reduceByJdk(StreamJobs job, NumberType type, Object map, Evaluation stream) {
        return job.withTerms(
                type.bitsOf(map), terms -> stream.runOver(new TermSpliterator(terms, type, stream.source, 0)));
    }

    private static boolean reduceOnDevice(StreamJobs job, Reduce reduce, Object map, Evaluation stream) {
        OptionalLong identity = reduce.identity == null
                ? OptionalLong.empty()
                : OptionalLong.of(((Number) reduce.identity.of(stream.operation)).longValue());
        Object operator = reduce.operator.of(stream.operation);
        OptionalLong total = reduce.type == NumberType.INT
                ? job.reduceInts(identity, (IntUnaryOperator) map, (IntBinaryOperator) operator)
                : job.reduceLongs(identity, (IntToLongFunction) map, (LongBinaryOperator) operator);
        if (total.isPresent()) {
            long value = total.getAsLong();
            stream.result = identity.isPresent() ? boxed(reduce.type, value) : optional(reduce.type, value);
        }
        return total.isPresent();
    }

    /** An int or a long. */
    private static Object boxed(NumberType type, long value) {
        return type == NumberType.INT ? (Object) (int) value : (Object) value;
    }

    private static Object optional(NumberType type, long value) {
        return type == NumberType.INT ? OptionalInt.of((int) value) : OptionalLong.of(value);
    }
}
