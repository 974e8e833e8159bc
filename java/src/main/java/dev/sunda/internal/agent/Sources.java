package dev.sunda.internal.agent;

import static dev.sunda.internal.agent.Sample.FROM;
import static dev.sunda.internal.agent.Sample.TO;

import dev.sunda.internal.agent.Probe.Part;
import dev.sunda.internal.stream.Shape;
import dev.sunda.internal.stream.Source;
import java.lang.reflect.Array;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.Spliterator;
import java.util.Vector;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Knows which sources store their elements, and where those of ranges, arrays and {@code ArrayList}s are. */
final class Sources {
    /** @param holder the array, or the list that has it, or null for a range */
    private record Layout(Shape shape, Part holder, Part start) {}

    /** The JDK's collections that store their elements. Others may run the program's code to make each one. */
    private static final Set<Class<?>> STORES = Set.of(ArrayList.class, Vector.class, LinkedList.class,
            ArrayDeque.class, Arrays.class, List.of().getClass().getNestHost());

    private final Map<Class<?>, Layout> layouts = new HashMap<>();
    private final Part listArray;

    /** Of the spliterator that any list with random access inherits, and of the sublist that it does. */
    private final Class<?> inherited, sublist;
    private final Part list, root;

    Sources(Probe probe) {
        learn(probe, Shape.INT, IntStream.range(FROM, TO).spliterator(), null, FROM);
        learn(probe, Shape.LONG, LongStream.range(FROM, TO).spliterator(), null, (long) FROM);
        int[] ints = new int[TO];
        learn(probe, Shape.INT, Arrays.spliterator(ints, FROM, TO), ints, FROM);
        long[] longs = new long[TO];
        learn(probe, Shape.LONG, Arrays.spliterator(longs, FROM, TO), longs, FROM);
        double[] doubles = new double[TO];
        learn(probe, Shape.DOUBLE, Arrays.spliterator(doubles, FROM, TO), doubles, FROM);
        Object[] objects = new Object[2 * FROM + 1];
        learn(probe, Shape.OBJECT, Arrays.spliterator(objects, FROM, objects.length), objects, FROM);
        ArrayList<Object> copy = new ArrayList<>(Arrays.asList(objects));
        listArray = probe.holdingA(copy, Object[].class);
        Spliterator<Object> half = copy.spliterator();
        // The half that remains starts at FROM.
        half.trySplit();
        learn(probe, Shape.OBJECT, half, copy, FROM);

        List<Object> whole = Arrays.asList(new Object[TO]), part = whole.subList(0, FROM);
        inherited = part.spliterator().getClass();
        sublist = part.getClass();
        list = probe.declaredBy(inherited, List.class::equals);
        root = probe.holding(part, whole);
        Probe.require(list != null && list.of(part.spliterator()) == part, "a sublist is traversed in another way");
    }

    private void learn(Probe probe, Shape shape, Spliterator<?> sample, Object holder, Object start) {
        Part holderPart = holder == null ? null : probe.holding(sample, holder);
        Layout layout = new Layout(shape, holderPart, probe.holding(sample, start));
        Probe.require(layouts.put(sample.getClass(), layout) == null, "different sources share a class");
    }

    /** Whether elements of this shape are all there already, so that it makes no difference when they are read. */
    boolean areStored(Spliterator<?> elements, Shape shape) {
        Layout layout = layouts.get(elements.getClass());
        if (layout != null || shape != Shape.OBJECT) {
            return layout != null && layout.shape == shape;
        }
        Object owner = elements.getClass() == inherited ? list.of(elements) : elements;
        owner = owner.getClass() == sublist ? root.of(owner) : owner;
        return STORES.contains(owner.getClass().getNestHost());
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
