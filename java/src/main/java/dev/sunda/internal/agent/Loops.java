package dev.sunda.internal.agent;

import static dev.sunda.internal.agent.Sample.FROM;
import static dev.sunda.internal.agent.Sample.FUNCTION;
import static dev.sunda.internal.agent.Sample.TO;

import dev.sunda.internal.agent.Probe.Part;
import dev.sunda.internal.stream.StreamJob;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Spliterator;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.DoubleConsumer;
import java.util.function.IntConsumer;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;

/** Knows {@code forEach} straight on a range, an array or an {@code ArrayList}. */
final class Loops {
    /** @param holder the array, or the list that has it */
    private record Elements(Part action, Part holder, Part start) {}

    private final Probe probe;
    private final Stages stages;
    private final Part isOrdered;
    private final Part rangeAction;
    private final Part listArray;

    /** By the class of the source. */
    private final Map<Class<?>, Elements> elements = new HashMap<>();

    /** By the class of an action of {@code Arrays.parallelSetAll}: where it has the user's function. */
    private final Map<Class<?>, Part> generators = new ConcurrentHashMap<>();

    Loops(Probe probe, Stages stages) {
        this.probe = probe;
        this.stages = stages;
        IntStream.range(FROM, TO).parallel().forEachOrdered(FUNCTION);
        isOrdered = probe.holding(probe.captured().operation, true);
        IntStream.range(FROM, TO).parallel().forEach(FUNCTION);
        Object unordered = probe.captured().operation;
        rangeAction = probe.holding(unordered, FUNCTION);
        Probe.require(isOrdered.of(unordered).equals(false), "forEach is ordered");

        for (Object array : new Object[] {new int[TO], new long[TO], new double[TO], new Object[TO]}) {
            if (array instanceof int[] ints) Arrays.stream(ints, FROM, TO).parallel().forEach(FUNCTION);
            else if (array instanceof long[] longs) Arrays.stream(longs, FROM, TO).parallel().forEach(FUNCTION);
            else if (array instanceof double[] doubles) Arrays.stream(doubles, FROM, TO).parallel().forEach(FUNCTION);
            else Arrays.stream((Object[]) array, FROM, TO).parallel().forEach(FUNCTION);
            learnElements(probe.captured(), array);
        }
        ArrayList<Object> list = new ArrayList<>(Arrays.asList(new Object[2 * FROM + 1]));
        listArray = probe.holdingA(list, Object[].class);
        list.parallelStream().forEach(FUNCTION);
        Evaluation overList = probe.captured();
        // The half that remains starts at FROM.
        overList.source.trySplit();
        learnElements(overList, list);
    }

    private void learnElements(Evaluation sample, Object holder) {
        Spliterator<?> source = sample.source;
        Part action = probe.holding(sample.operation, FUNCTION);
        Elements found = new Elements(action, probe.holding(source, holder), probe.holding(source, FROM));
        Probe.require(elements.put(source.getClass(), found) == null, "different sources share a class");
    }

    /** The stream must have no stage but its source. Returns whether it has run, by whichever means. */
    boolean offer(Evaluation stream) {
        Elements source = elements.get(stream.source.getClass());
        Part actionPart = source != null ? source.action : stages.isRange(stream.source) ? rangeAction : null;
        if (actionPart == null || !actionPart.isIn(stream.operation) || (Boolean) isOrdered.of(stream.operation)) {
            return false;
        }
        Object action = actionPart.of(stream.operation);
        int count = stream.count();
        IntConsumer items = source == null
                ? overRange(stages.startOf(stream.source), (IntConsumer) action)
                : overElements(source, stream.source, count, action);
        if (count == 0 || items == null) {
            return false;
        }
        if (new StreamJob(count, subjectOf(action), stream).forEach(items)) {
            stream.finishSource();
        }
        return true;
    }

    /** All calls of {@code parallelSetAll} share the JDK's action, which must not make them share their times. */
    private Object subjectOf(Object action) {
        Class<?> type = action.getClass();
        if (type.getClassLoader() != null || type.getNestHost() != Arrays.class) {
            return action;
        }
        Part generator = generators.computeIfAbsent(type, unknown -> probe.holdingAFunction(action));
        return generator == null ? action : generator.of(action);
    }

    private static IntConsumer overRange(int start, IntConsumer action) {
        // The compiler finds rows and columns only in the item's own index.
        return start == 0 ? action : item -> action.accept(start + item);
    }

    /** Null if the array has not that many, as when a list has shrunk since its source was bound. */
    @SuppressWarnings("unchecked")
    private IntConsumer overElements(Elements parts, Spliterator<?> source, int count, Object action) {
        Object holder = parts.holder.of(source);
        Object array = holder instanceof ArrayList ? listArray.of(holder) : holder;
        int start = (Integer) parts.start.of(source);
        if (array == null || start < 0 || count > Array.getLength(array) - start) {
            return null;
        }
        if (array instanceof int[] ints) {
            return item -> ((IntConsumer) action).accept(ints[start + item]);
        }
        if (array instanceof long[] longs) {
            return item -> ((LongConsumer) action).accept(longs[start + item]);
        }
        if (array instanceof double[] doubles) {
            return item -> ((DoubleConsumer) action).accept(doubles[start + item]);
        }
        Object[] objects = (Object[]) array;
        return item -> ((Consumer<Object>) action).accept(objects[start + item]);
    }
}
