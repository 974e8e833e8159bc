package dev.sunda.internal.reduce;

import static java.lang.Double.doubleToRawLongBits;
import static java.lang.Double.longBitsToDouble;
import static java.lang.Float.floatToRawIntBits;
import static java.lang.Float.intBitsToFloat;

import dev.sunda.internal.report.Counters;
import dev.sunda.internal.threads.ItemLoop;
import java.util.function.IntConsumer;

/**
 * The one order in which values are combined, as the JVM follows it. A range is split after the largest power of two
 * that is shorter than it, so any aligned block of a power of two is a subtree, and devices may choose their own.
 *
 * <p>Of several failures, the one to throw is the first that a traversal from left to right meets.
 *
 * <p>It is the loop for {@link Subtrees}. It calls the user's functions itself, and not through {@link Terms}, so that
 * the JIT can inline them into a {@linkplain ItemLoop#copyOf copy}.
 */
public final class Pairwise implements ItemLoop {
    /** A subtree of this many items is unrolled, so that its values stay in registers. */
    private static final int UNROLLED = 16;

    @Override
    public void run(int from, int to, IntConsumer body) {
        Subtrees subtrees = (Subtrees) body;
        int height = subtrees.height, subtree = from;
        // The executor counts each subtree as one.
        Counters.JVM_ITEMS.add(subtrees.end(to - 1) - (from << height) - (to - from));
        try {
            long[] nodes = new long[((1 << height) - 1) / UNROLLED + 1];
            for (; subtree < to; subtree++) {
                int first = subtree << height;
                subtrees.totals[subtree] = ofSubtree(subtrees.terms, first, subtrees.end(subtree) - first, nodes);
            }
        } catch (Throwable thrown) {
            subtrees.failure.add(subtree, thrown);
            throw thrown;
        }
    }

    /** The total of at least one item. Unrolled subtrees come first, in a loop where the JIT can hoist checks. */
    private static long ofSubtree(Terms terms, int from, int count, long[] nodes) {
        int known = 0;
        try {
            for (; known < count / UNROLLED; known++) {
                int item = from + known * UNROLLED;
                long left = combine(terms, ofFourItems(terms, item), ofFourItems(terms, item + 4));
                long right = combine(terms, ofFourItems(terms, item + 8), ofFourItems(terms, item + 12));
                nodes[known] = combine(terms, left, right);
            }
            if (count % UNROLLED > 0) {
                nodes[known] = ofItems(terms, from + known * UNROLLED, count % UNROLLED);
                known++;
            }
        } catch (Throwable thrown) {
            checkBefore(terms, nodes, 0, known);
            throw thrown;
        }
        return ofNodes(terms, nodes, 0, known);
    }

    private static long ofItems(Terms terms, int from, int count) {
        if (count == 4) {
            return ofFourItems(terms, from);
        }
        if (count == 1) {
            return value(terms, from);
        }
        int half = Integer.highestOneBit(count - 1);
        return combine(terms, ofItems(terms, from, half), ofItems(terms, from + half, count - half));
    }

    private static long ofFourItems(Terms terms, int from) {
        long left = combine(terms, value(terms, from), value(terms, from + 1));
        return combine(terms, left, combine(terms, value(terms, from + 2), value(terms, from + 3)));
    }

    /** The total of at least one node, all of one height but the last. */
    static long ofNodes(Terms terms, long[] nodes, int from, int count) {
        if (count == 8) {
            return combine(terms, ofFourNodes(terms, nodes, from), ofFourNodes(terms, nodes, from + 4));
        }
        if (count == 1) {
            return nodes[from];
        }
        int half = Integer.highestOneBit(count - 1);
        return combine(terms, ofNodes(terms, nodes, from, half), ofNodes(terms, nodes, from + half, count - half));
    }

    private static long ofFourNodes(Terms terms, long[] nodes, int from) {
        long left = combine(terms, nodes[from], nodes[from + 1]);
        return combine(terms, left, combine(terms, nodes[from + 2], nodes[from + 3]));
    }

    /** Throws what the operator throws, if anything, before a traversal from the first node gets to {@code end}. */
    static void checkBefore(Terms terms, long[] nodes, int first, int end) {
        for (int from = first; from < end; from += Integer.highestOneBit(end - from)) {
            ofNodes(terms, nodes, from, Integer.highestOneBit(end - from));
        }
    }

    private static long value(Terms terms, int item) {
        if (terms instanceof Terms.OfInt ints) return ints.map().applyAsInt(item);
        if (terms instanceof Terms.OfLong longs) return longs.map().applyAsLong(item);
        if (terms instanceof Terms.OfFloat floats) return floatToRawIntBits(floats.map().applyAsFloat(item));
        if (terms instanceof Terms.OfDouble doubles) return doubleToRawLongBits(doubles.map().applyAsDouble(item));
        return terms.value(item);
    }

    private static long combine(Terms terms, long left, long right) {
        if (terms instanceof Terms.OfInt ints) return ints.operator().applyAsInt((int) left, (int) right);
        if (terms instanceof Terms.OfLong longs) return longs.operator().applyAsLong(left, right);
        if (terms instanceof Terms.OfFloat floats) {
            return floatToRawIntBits(
                    floats.operator().applyAsFloat(intBitsToFloat((int) left), intBitsToFloat((int) right)));
        }
        if (terms instanceof Terms.OfDouble doubles) {
            return doubleToRawLongBits(
                    doubles.operator().applyAsDouble(longBitsToDouble(left), longBitsToDouble(right)));
        }
        return terms.combine(left, right);
    }
}
