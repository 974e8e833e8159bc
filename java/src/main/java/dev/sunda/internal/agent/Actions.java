package dev.sunda.internal.agent;

import static dev.sunda.internal.agent.Sample.FUNCTION;

import dev.sunda.internal.agent.Probe.Part;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Knows {@code forEach}, whose action a device can run in any order. */
final class Actions {
    private final Probe probe;
    private final Part isOrdered;

    /** By the class of the operation. */
    private final Map<Class<?>, Part> actions = new HashMap<>();

    /** By the class of an action of {@code Arrays.parallelSetAll}: where it has the user's function. */
    private final Map<Class<?>, Part> generators = new ConcurrentHashMap<>();

    Actions(Probe probe) {
        this.probe = probe;
        IntStream.empty().parallel().forEachOrdered(FUNCTION);
        isOrdered = probe.holding(probe.captured().operation, true);
        IntStream.empty().parallel().forEach(FUNCTION);
        learn();
        LongStream.empty().parallel().forEach(FUNCTION);
        learn();
        DoubleStream.empty().parallel().forEach(FUNCTION);
        learn();
        Stream.empty().parallel().forEach(FUNCTION);
        learn();
    }

    private void learn() {
        Object operation = probe.captured().operation;
        Probe.require(isOrdered.of(operation).equals(false), "forEach is ordered");
        actions.put(operation.getClass(), probe.holding(operation, FUNCTION));
    }

    /** Null for any other operation. */
    Object of(Object operation) {
        Part action = operation == null ? null : actions.get(operation.getClass());
        return action == null || (Boolean) isOrdered.of(operation) ? null : action.of(operation);
    }

    /** All calls of {@code parallelSetAll} share the JDK's action, which must not make them share their times. */
    Object subjectOf(Object action) {
        Class<?> type = action.getClass();
        if (type.getClassLoader() != null || type.getNestHost() != Arrays.class) {
            return action;
        }
        Part generator = generators.computeIfAbsent(type, unknown -> probe.declaredBy(type, Class::isInterface));
        return generator == null ? action : generator.of(action);
    }
}
