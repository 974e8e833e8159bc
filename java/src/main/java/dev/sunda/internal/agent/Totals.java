package dev.sunda.internal.agent;

import static dev.sunda.internal.agent.Sample.FROM;
import static dev.sunda.internal.agent.Sample.FUNCTION;

import dev.sunda.internal.agent.Probe.Part;
import dev.sunda.internal.reduce.Terms;
import dev.sunda.internal.stream.NumberType;
import dev.sunda.internal.stream.StreamJob;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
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
            learnReduces(probe, type);
        }
        IntStream.empty().parallel().sum();
        learnOrderFree(probe);
        IntStream.empty().parallel().min();
        learnOrderFree(probe);
        IntStream.empty().parallel().max();
        learnOrderFree(probe);
        LongStream.empty().parallel().sum();
        learnOrderFree(probe);
        LongStream.empty().parallel().min();
        learnOrderFree(probe);
        LongStream.empty().parallel().max();
        learnOrderFree(probe);
        DoubleStream.empty().parallel().sum();
        Object sum = probe.captured().operation;
        accumulator = probe.holdingA(sum, ObjDoubleConsumer.class);
        summing = accumulator.of(sum).getClass();
    }

    private void learnReduces(Probe probe, NumberType type) {
        learn(probe, type, switch (type) {
            case INT -> IntStream.empty().parallel().reduce(FROM, FUNCTION);
            case LONG -> LongStream.empty().parallel().reduce(FROM, FUNCTION);
            case DOUBLE -> DoubleStream.empty().parallel().reduce(FROM, FUNCTION);
        });
        learn(probe, type, switch (type) {
            case INT -> IntStream.empty().parallel().reduce(FUNCTION);
            case LONG -> LongStream.empty().parallel().reduce(FUNCTION);
            case DOUBLE -> DoubleStream.empty().parallel().reduce(FUNCTION);
        });
    }

    /** @param result that of the empty sample, which is its identity if it has one */
    private void learn(Probe probe, NumberType type, Object result) {
        Object operation = probe.captured().operation;
        Part identity = result instanceof Number ? probe.holding(operation, result) : null;
        Reduce reduce = new Reduce(type, probe.holding(operation, FUNCTION), identity);
        Probe.require(reduces.put(operation.getClass(), reduce) == null, "different reductions share a class");
    }

    private void learnOrderFree(Probe probe) {
        Object operation = probe.captured().operation;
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
        StreamJob job = new StreamJob(stream.count(), stages.functionOf(stream.lastStage), stream);
        Object map = stages.joined(stream.lastStage, stages.startOf(stream.source));
        boolean isTaken = !isSum && orderFree.contains(reduce.operator.of(operation).getClass())
                ? reduceOnDevice(job, reduce, map, stream)
                : job.withTerms(isSum ? NumberType.DOUBLE : reduce.type, map,
                        terms -> stream.runOver(new TermSpliterator(terms, stream.source, 0)));
        if (isTaken) {
            stream.finishSource();
        }
        return true;
    }

    private static boolean reduceOnDevice(StreamJob job, Reduce reduce, Object map, Evaluation stream) {
        OptionalLong identity = reduce.identity == null
                ? OptionalLong.empty()
                : OptionalLong.of(((Number) reduce.identity.of(stream.operation)).longValue());
        Object operator = reduce.operator.of(stream.operation);
        boolean isInt = reduce.type == NumberType.INT;
        OptionalLong total = job.reduce(identity, isInt
                ? new Terms.OfInt((IntUnaryOperator) map, (IntBinaryOperator) operator)
                : new Terms.OfLong((IntToLongFunction) map, (LongBinaryOperator) operator));
        if (total.isPresent() && isInt) {
            int value = (int) total.getAsLong();
            stream.result = identity.isPresent() ? value : OptionalInt.of(value);
        } else if (total.isPresent()) {
            stream.result = identity.isPresent() ? total.getAsLong() : total;
        }
        return total.isPresent();
    }
}
