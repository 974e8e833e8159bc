package dev.sunda.internal.agent;

import static dev.sunda.internal.agent.Sample.FROM;
import static dev.sunda.internal.agent.Sample.TO;

import dev.sunda.internal.agent.Probe.Part;
import dev.sunda.internal.stream.Source;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Spliterator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Knows where the spliterators of ranges, arrays and {@code ArrayList}s have their elements. */
final class Sources {
    /** @param holder the array, or the list that has it, or null for a range */
    private record Layout(Part holder, Part start) {}

    private final Map<Class<?>, Layout> layouts = new HashMap<>();
    private final Part listArray;

    Sources(Probe probe) {
        learn(probe, IntStream.range(FROM, TO).spliterator(), null, FROM);
        learn(probe, LongStream.range(FROM, TO).spliterator(), null, (long) FROM);
        int[] ints = new int[TO];
        learn(probe, Arrays.spliterator(ints, FROM, TO), ints, FROM);
        long[] longs = new long[TO];
        learn(probe, Arrays.spliterator(longs, FROM, TO), longs, FROM);
        double[] doubles = new double[TO];
        learn(probe, Arrays.spliterator(doubles, FROM, TO), doubles, FROM);
        Object[] objects = new Object[2 * FROM + 1];
        learn(probe, Arrays.spliterator(objects, FROM, objects.length), objects, FROM);
        ArrayList<Object> list = new ArrayList<>(Arrays.asList(objects));
        listArray = probe.holdingA(list, Object[].class);
        Spliterator<Object> half = list.spliterator();
        // The half that remains starts at FROM.
        half.trySplit();
        learn(probe, half, list, FROM);
    }

    private void learn(Probe probe, Spliterator<?> sample, Object holder, Object start) {
        Layout layout = new Layout(holder == null ? null : probe.holding(sample, holder), probe.holding(sample, start));
        Probe.require(layouts.put(sample.getClass(), layout) == null, "different sources share a class");
    }

    /** Null if it is of another kind, is empty or too long, or is of a list that has shrunk since it was bound. */
    Source of(Spliterator<?> elements) {
        Layout layout = layouts.get(elements.getClass());
        long size = elements.estimateSize();
        if (layout == null || size <= 0 || size > Integer.MAX_VALUE) {
            return null;
        }
        long start = ((Number) layout.start.of(elements)).longValue();
        if (layout.holder == null) {
            return Source.ofRange(start, (int) size);
        }
        Object holder = layout.holder.of(elements), array = holder instanceof ArrayList ? listArray.of(holder) : holder;
        boolean fits = array != null && start >= 0 && size <= Array.getLength(array) - start;
        return fits ? new Source(array, 0, (int) start, (int) (start + size)) : null;
    }
}
