package dev.sunda.fuzz.nests;

import dev.sunda.behaviour.harness.Primitive;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** Makes the operands of one launch. Equal recipes give equal operands, which share rows in the same way. */
public final class Data {
    /** An element that is a field. */
    public static final class Cell {
        public double value;

        Cell(double value) {
            this.value = value;
        }
    }

    enum Twist {
        NONE,
        /** Rows are longer than they need be, and NaN, infinities and other edge values are among the elements. */
        RAGGED,
        /** Operands share arrays and rows. */
        ALIASED,
        /** One operand is short, or has a short or null row, a zero divisor or a wild index. */
        BROKEN,
        ALIASED_AND_BROKEN
    }

    record Recipe(Map<String, Integer> sizes, Twist twist, long seed) {
        boolean isAliased() {
            return twist == Twist.ALIASED || twist == Twist.ALIASED_AND_BROKEN;
        }

        boolean isBroken() {
            return twist == Twist.BROKEN || twist == Twist.ALIASED_AND_BROKEN;
        }
    }

    private record Stock(Primitive type, boolean hasEdges) {}

    private static final int STOCK = 8191;
    /** Elements are copied from these, which is far quicker than drawing each. */
    private static final Map<Stock, Object> STOCKS = new HashMap<>();

    final List<Object> operands = new ArrayList<>();
    /** Whether one array or row has two names. */
    boolean shares;
    private final Recipe recipe;
    private final SplittableRandom random;
    private int broken;

    Data(Recipe recipe) {
        this.recipe = recipe;
        random = new SplittableRandom(recipe.seed);
    }

    public static int max(int... lengths) {
        return Math.max(0, IntStream.of(lengths).max().orElse(0));
    }

    public static int triangular(int rows) {
        return rows * (rows + 1) / 2;
    }

    public int size(String name) {
        return recipe.sizes.get(name);
    }

    /** Tells how many operands will be made. */
    public void expect(int count) {
        broken = recipe.isBroken() ? random.nextInt(count) : -1;
    }

    /** @param twin an earlier operand of the same shape, or null */
    public <T> T values(Class<T> type, T twin, int... lengths) {
        Object made = filled(type, lengths, 0);
        return type.cast(add(recipe.isAliased() ? aliased(made, twin) : made, null));
    }

    public <T> T rectangle(Class<T> type, int rows, int columns) {
        return jagged(type, rows, row -> columns);
    }

    public <T> T triangle(Class<T> type, int rows, int columns) {
        return jagged(type, rows, row -> row + 1);
    }

    public <T> T ragged(Class<T> type, int rows, int columns) {
        return jagged(type, rows, row -> random.nextBoolean() ? columns : random.nextInt(columns + 1));
    }

    public <T> T divisors(Class<T> type, int... lengths) {
        Object made = filled(type, lengths, 0);
        for (Object leaf : leavesOf(List.of(made))) {
            int[] row = (int[]) leaf;
            Arrays.setAll(row, k -> row[k] == 0 ? 8 : row[k]);
        }
        return type.cast(add(made, 0));
    }

    public int[] indices(int limit, int length) {
        return (int[]) add(random.ints(length, 0, Math.max(1, limit)).toArray(), random.nextBoolean() ? limit : -1);
    }

    /** The primitive arrays and the cells, once each, in an order that depends only on the recipe. */
    List<Object> leaves() {
        return leavesOf(operands);
    }

    private <T> T jagged(Class<T> type, int rows, IntUnaryOperator length) {
        Class<?> row = type.getComponentType();
        return type.cast(add(table(type, rows, k -> elements(row.getComponentType(), length.applyAsInt(k))), null));
    }

    /** @param poison an element that makes an item fail, or null */
    private Object add(Object operand, Integer poison) {
        operands.add(operands.size() == broken ? broken(operand, poison, true) : operand);
        return operands.get(operands.size() - 1);
    }

    private Object filled(Class<?> type, int[] lengths, int axis) {
        if (type == Cell.class) return new Cell(random.nextDouble(-2, 2));
        boolean isLonger = axis > 0 && recipe.twist == Twist.RAGGED && random.nextBoolean();
        int length = lengths[axis] + (isLonger ? random.nextInt(20) : 0);
        Class<?> element = type.getComponentType();
        return element.isPrimitive() ? elements(element, length)
                : table(type, length, k -> filled(element, lengths, axis + 1));
    }

    private static Object[] table(Class<?> type, int length, IntFunction<Object> row) {
        Object[] table = (Object[]) Array.newInstance(type.getComponentType(), length);
        Arrays.setAll(table, row);
        return table;
    }

    private Object elements(Class<?> type, int length) {
        Object array = Array.newInstance(type, length);
        Object stock = STOCKS.computeIfAbsent(new Stock(Primitive.of(type), recipe.twist == Twist.RAGGED), Data::stock);
        for (int at = 0; at < length; at += STOCK / 2) {
            System.arraycopy(stock, random.nextInt(STOCK / 2), array, at, Math.min(STOCK / 2, length - at));
        }
        return array;
    }

    /** One NaN would hide the rest of a sum, so floating edge values are rare or absent. */
    private static Object stock(Stock kind) {
        Object stock = kind.type.samples(STOCK, 1);
        Random random = new Random(2);
        for (int k = 0; kind.type.isFloating() && k < STOCK; k++) {
            if (kind.hasEdges && random.nextInt(16) == 0) continue;
            double value = Math.scalb(random.nextDouble() * 2 - 1, random.nextInt(5) - 2);
            if (stock instanceof float[] floats) floats[k] = (float) value;
            else Array.setDouble(stock, k, value);
        }
        return stock;
    }

    private Object aliased(Object made, Object twin) {
        List<Object> alike = operands.stream().filter(made.getClass()::isInstance).toList();
        Object other = twin != null ? twin
                : !alike.isEmpty() && random.nextInt(4) == 0 ? alike.get(random.nextInt(alike.size())) : null;
        if (other != null && (random.nextBoolean() || !(made instanceof Object[]))) {
            shares = true;
            return other;
        }
        if (made instanceof Object[] table && (other != null || random.nextBoolean())) {
            shareRows(table, other == null ? table : (Object[]) other);
        }
        return made;
    }

    /** Gives some rows of one table those at or near the same index in another, which may be the same table. */
    private void shareRows(Object[] table, Object[] other) {
        int distance = table == other || random.nextInt(4) == 0 ? 1 + random.nextInt(3) : 0;
        int odds = random.nextBoolean() ? 2 : 1 + table.length / 2;
        boolean goesDeeper = table instanceof Object[][] && random.nextInt(4) > 0;
        for (int k = 0; k < Math.min(table.length, other.length); k++) {
            if (random.nextInt(odds) > 0 || other[k] == null) continue;
            if (goesDeeper) {
                shareRows((Object[]) table[k], (Object[]) other[k]);
            } else if (k >= distance && other[k - distance] != null) {
                table[k] = other[k - distance];
                shares = true;
            }
        }
    }

    private Object broken(Object part, Integer poison, boolean isWhole) {
        if (part == null || part instanceof Cell || random.nextInt(isWhole ? 30 : 3) == 0) return null;
        int length = Array.getLength(part);
        if (length == 0) return part;
        int at = random.nextInt(3) == 0 ? length - 1 : random.nextInt(length);
        if (part instanceof Object[] table && random.nextInt(6) > 0) {
            table[at] = broken(table[at], poison, false);
        } else if (part instanceof int[] ints && poison != null) {
            ints[at] = poison;
        } else {
            Object shorter = Array.newInstance(part.getClass().getComponentType(), at);
            System.arraycopy(part, 0, shorter, 0, at);
            return shorter;
        }
        return part;
    }

    private static List<Object> leavesOf(List<Object> roots) {
        Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        List<Object> pending = new ArrayList<>(roots), leaves = new ArrayList<>();
        for (int k = 0; k < pending.size(); k++) {
            Object part = pending.get(k);
            if (part instanceof Object[] table) Collections.addAll(pending, table);
            else if (part != null && seen.add(part)) leaves.add(part);
        }
        return leaves;
    }
}
