package dev.sunda.internal.agent;

import dev.sunda.internal.agent.Probe.Part;
import java.util.HashMap;
import java.util.Map;
import java.util.function.DoubleToIntFunction;
import java.util.function.DoubleToLongFunction;
import java.util.function.DoubleUnaryOperator;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.function.LongToDoubleFunction;
import java.util.function.LongToIntFunction;
import java.util.function.LongUnaryOperator;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Knows a range, and the stages that map one kind of number to another. It joins those into a function of the item. */
final class Stages {
    /** Longer chains are past the compiler's depth of calls. */
    private static final int MAX_MAPS = 16;

    private enum Kind {
        INT_TO_INT, INT_TO_LONG, INT_TO_DOUBLE,
        LONG_TO_INT, LONG_TO_LONG, LONG_TO_DOUBLE,
        DOUBLE_TO_INT, DOUBLE_TO_LONG, DOUBLE_TO_DOUBLE
    }

    private record Mapping(Kind kind, Part function) {}

    private final Map<Class<?>, Mapping> mappings = new HashMap<>();
    private final Part previous;
    private final Part rangeStart;

    Stages(Probe probe) {
        for (Kind kind : Kind.values()) {
            Object stage = sample(kind);
            mappings.put(stage.getClass(), new Mapping(kind, probe.holding(stage, Sample.FUNCTION)));
        }
        Probe.require(mappings.size() == Kind.values().length, "maps of different types share a class");
        IntStream first = IntStream.empty().map(Sample.FUNCTION);
        previous = probe.inheriting(first.map(Sample.FUNCTION), first);
        Probe.require(isSource(IntStream.empty()), "a source has an earlier stage");
        rangeStart = probe.holding(IntStream.range(Sample.FROM, Sample.TO).spliterator(), Sample.FROM);
    }

    private static Object sample(Kind kind) {
        return switch (kind) {
            case INT_TO_INT -> IntStream.empty().map(Sample.FUNCTION);
            case INT_TO_LONG -> IntStream.empty().mapToLong(Sample.FUNCTION);
            case INT_TO_DOUBLE -> IntStream.empty().mapToDouble(Sample.FUNCTION);
            case LONG_TO_INT -> LongStream.empty().mapToInt(Sample.FUNCTION);
            case LONG_TO_LONG -> LongStream.empty().map(Sample.FUNCTION);
            case LONG_TO_DOUBLE -> LongStream.empty().mapToDouble(Sample.FUNCTION);
            case DOUBLE_TO_INT -> DoubleStream.empty().mapToInt(Sample.FUNCTION);
            case DOUBLE_TO_LONG -> DoubleStream.empty().mapToLong(Sample.FUNCTION);
            case DOUBLE_TO_DOUBLE -> DoubleStream.empty().map(Sample.FUNCTION);
        };
    }

    boolean isSource(Object stage) {
        return previous.of(stage) == null;
    }

    boolean isRange(Object source) {
        return rangeStart.isIn(source);
    }

    int startOf(Object range) {
        return (Integer) rangeStart.of(range);
    }

    boolean isMappedRange(Evaluation stream) {
        int maps = 0;
        for (Object stage = stream.lastStage; !isSource(stage); stage = previous.of(stage)) {
            if (!mappings.containsKey(stage.getClass()) || ++maps > MAX_MAPS) {
                return false;
            }
        }
        return maps > 0 && isRange(stream.source);
    }

    /** The user's function of a map. */
    Object functionOf(Object stage) {
        return mappings.get(stage.getClass()).function.of(stage);
    }

    /** The function from an item to what this map gives for it: an {@code IntUnaryOperator} or one of its kin. */
    Object joined(Object stage, int start) {
        Object before = previous.of(stage), function = functionOf(stage);
        Kind kind = mappings.get(stage.getClass()).kind;
        if (!isSource(before)) {
            return then(joined(before, start), kind, function);
        }
        // The compiler finds rows and columns only in the item's own index.
        return start == 0 ? function : then((IntUnaryOperator) item -> start + item, kind, function);
    }

    private static Object then(Object first, Kind kind, Object second) {
        return switch (kind) {
            case INT_TO_INT -> (IntUnaryOperator) item -> ((IntUnaryOperator) second).applyAsInt(anInt(first, item));
            case INT_TO_LONG -> (IntToLongFunction)
                    item -> ((IntToLongFunction) second).applyAsLong(anInt(first, item));
            case INT_TO_DOUBLE -> (IntToDoubleFunction)
                    item -> ((IntToDoubleFunction) second).applyAsDouble(anInt(first, item));
            case LONG_TO_INT -> (IntUnaryOperator) item -> ((LongToIntFunction) second).applyAsInt(aLong(first, item));
            case LONG_TO_LONG -> (IntToLongFunction)
                    item -> ((LongUnaryOperator) second).applyAsLong(aLong(first, item));
            case LONG_TO_DOUBLE -> (IntToDoubleFunction)
                    item -> ((LongToDoubleFunction) second).applyAsDouble(aLong(first, item));
            case DOUBLE_TO_INT -> (IntUnaryOperator)
                    item -> ((DoubleToIntFunction) second).applyAsInt(aDouble(first, item));
            case DOUBLE_TO_LONG -> (IntToLongFunction)
                    item -> ((DoubleToLongFunction) second).applyAsLong(aDouble(first, item));
            case DOUBLE_TO_DOUBLE -> (IntToDoubleFunction)
                    item -> ((DoubleUnaryOperator) second).applyAsDouble(aDouble(first, item));
        };
    }

    private static int anInt(Object function, int item) {
        return ((IntUnaryOperator) function).applyAsInt(item);
    }

    private static long aLong(Object function, int item) {
        return ((IntToLongFunction) function).applyAsLong(item);
    }

    private static double aDouble(Object function, int item) {
        return ((IntToDoubleFunction) function).applyAsDouble(item);
    }
}
