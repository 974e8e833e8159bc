package dev.sunda.fuzz.nests;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.PlainLoop;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/**
 * Which item touches each element. It is found by running the traced form of a program, so it holds for any subscripts
 * and any sharing of rows. It tells whether items race, and what each has done in a launch that failed.
 */
public final class Footprint {
    /** An element's state is one of these, or item + 1 if one item has read it, or -(item + 1) if it has written it. */
    private static final int UNTOUCHED = 0, READ_BY_MANY = Integer.MAX_VALUE;

    private static Footprint current;

    /** The first item that throws, or -1. */
    int firstFailure = -1;
    boolean hasRace;
    private final int items;
    private final Map<Object, int[]> byLeaf = new IdentityHashMap<>();
    private final List<int[]> states = new ArrayList<>();
    private int mark;

    Footprint(Case traced, Data data) {
        items = traced.items();
        for (Object leaf : data.leaves()) {
            states.add(new int[Array.getLength(elementsOf(leaf))]);
            byLeaf.put(leaf, states.get(states.size() - 1));
        }
        current = this;
        for (mark = 1; mark <= items && !hasRace; mark++) {
            boolean fails = PlainLoop.thrownBy(() -> traced.body().accept(mark - 1)) != null;
            if (fails && firstFailure < 0) firstFailure = mark - 1;
        }
        current = null;
    }

    public static int read(Object array, int index) {
        current.touch(array, index, false);
        return index;
    }

    public static int write(Object array, int index) {
        current.touch(array, index, true);
        return index;
    }

    public static Data.Cell read(Data.Cell cell) {
        current.touch(cell, 0, false);
        return cell;
    }

    public static Data.Cell write(Data.Cell cell) {
        current.touch(cell, 0, true);
        return cell;
    }

    private void touch(Object leaf, int index, boolean writes) {
        int[] state = byLeaf.get(leaf);
        if (state == null || index < 0 || index >= state.length || state[index] == -mark) return;
        boolean isOwn = state[index] == UNTOUCHED || state[index] == mark;
        if (state[index] < 0 || writes && !isOwn) hasRace = true;
        state[index] = writes ? -mark : isOwn ? mark : READ_BY_MANY;
    }

    /**
     * Sorts the elements of equal data by the item that writes them, and then by type. Those that none writes go to the
     * first item, which always ends before a launch throws.
     */
    Object[][] byItem(Data data) {
        List<Object> leaves = data.leaves().stream().map(Footprint::elementsOf).toList();
        List<Class<?>> types = leaves.stream().<Class<?>>map(Object::getClass).distinct().toList();
        int[][] counts = new int[items][types.size()];
        for (int leaf = 0; leaf < leaves.size(); leaf++) {
            int type = types.indexOf(leaves.get(leaf).getClass());
            for (int state : states.get(leaf)) counts[writerOf(state)][type]++;
        }
        Object[][] shares = new Object[items][types.size()];
        for (int item = 0; item < items; item++) {
            for (int type = 0; type < types.size(); type++) {
                shares[item][type] = Array.newInstance(types.get(type).getComponentType(), counts[item][type]);
                counts[item][type] = 0;
            }
        }
        for (int leaf = 0; leaf < leaves.size(); leaf++) {
            int type = types.indexOf(leaves.get(leaf).getClass());
            int[] state = states.get(leaf);
            for (int k = 0; k < state.length; k++) {
                int item = writerOf(state[k]);
                System.arraycopy(leaves.get(leaf), k, shares[item][type], counts[item][type]++, 1);
            }
        }
        return shares;
    }

    private static int writerOf(int state) {
        return state < 0 ? -state - 1 : 0;
    }

    private static Object elementsOf(Object leaf) {
        return leaf instanceof Data.Cell cell ? new double[] {cell.value} : leaf;
    }
}
