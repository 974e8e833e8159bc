package dev.sunda.internal.agent;

import static dev.sunda.internal.agent.Sample.FUNCTION;

import dev.sunda.internal.agent.Probe.Part;
import dev.sunda.internal.stream.Total;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Knows the operations whose result no order can change, so that a device can do all their work. The minima and maxima
 * of doubles are not among them, since the order decides which NaN they give.
 */
final class Totals {
    /** By the class of a {@code reduce}, of which the JDK makes its sums, minima and maxima. */
    private final Map<Class<?>, Part> operators = new HashMap<>();

    /** By the class of the operator. */
    private final Map<Class<?>, Total> totals = new HashMap<>();

    private final Set<Class<?>> counts = new HashSet<>();

    Totals(Probe probe) {
        IntStream.empty().parallel().reduce(0, FUNCTION);
        learnReduce(probe);
        IntStream.empty().parallel().reduce(FUNCTION);
        learnReduce(probe);
        LongStream.empty().parallel().reduce(0, FUNCTION);
        learnReduce(probe);
        LongStream.empty().parallel().reduce(FUNCTION);
        learnReduce(probe);

        IntStream.empty().parallel().sum();
        learn(probe, Total.SUM);
        IntStream.empty().parallel().min();
        learn(probe, Total.MIN);
        IntStream.empty().parallel().max();
        learn(probe, Total.MAX);
        LongStream.empty().parallel().sum();
        learn(probe, Total.SUM);
        LongStream.empty().parallel().min();
        learn(probe, Total.MIN);
        LongStream.empty().parallel().max();
        learn(probe, Total.MAX);

        IntStream.empty().parallel().count();
        counts.add(probe.captured().operation.getClass());
        LongStream.empty().parallel().count();
        counts.add(probe.captured().operation.getClass());
        DoubleStream.empty().parallel().count();
        counts.add(probe.captured().operation.getClass());
        Stream.empty().parallel().count();
        counts.add(probe.captured().operation.getClass());
        Probe.require(counts.stream().noneMatch(operators::containsKey), "a count is a reduce");
    }

    private void learnReduce(Probe probe) {
        Object operation = probe.captured().operation;
        Part operator = probe.holding(operation, FUNCTION);
        Probe.require(operators.put(operation.getClass(), operator) == null, "different reductions share a class");
    }

    private void learn(Probe probe, Total total) {
        Object operation = probe.captured().operation;
        Part operator = operators.get(operation.getClass());
        Probe.require(operator != null, "a sum, a minimum or a maximum is not a reduce");
        Probe.require(totals.put(operator.of(operation).getClass(), total) == null, "two operators share a class");
    }

    /** Null for any other operation. */
    Total of(Object operation) {
        if (counts.contains(operation.getClass())) {
            return Total.COUNT;
        }
        Part operator = operators.get(operation.getClass());
        return operator == null ? null : totals.get(operator.of(operation).getClass());
    }
}
