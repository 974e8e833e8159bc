package dev.sunda.internal;

/**
 * The one order in which values are combined, as the JVM follows it. A range is split after the largest power of two
 * that is shorter than it, so any aligned block of a power of two is a subtree, and devices may choose their own.
 *
 * <p>Of several failures, the one to throw is the first that this walk meets.
 */
final class Pairwise {
    /** A subtree of this many leaves is spelled out, to spare calls. */
    private static final int TWIG = 8;

    /** The total of at least one item. */
    static long ofItems(Terms terms, int from, int count) {
        if (count == TWIG) {
            return terms.combine(ofFourItems(terms, from), ofFourItems(terms, from + 4));
        }
        if (count == 1) {
            return terms.value(from);
        }
        int half = Integer.highestOneBit(count - 1);
        return terms.combine(ofItems(terms, from, half), ofItems(terms, from + half, count - half));
    }

    private static long ofFourItems(Terms terms, int from) {
        long left = terms.combine(terms.value(from), terms.value(from + 1));
        return terms.combine(left, terms.combine(terms.value(from + 2), terms.value(from + 3)));
    }

    /** The total of at least one node, all of one height but the last. */
    static long ofNodes(Terms terms, long[] nodes, int from, int count) {
        if (count == 4) {
            long left = terms.combine(nodes[from], nodes[from + 1]);
            return terms.combine(left, terms.combine(nodes[from + 2], nodes[from + 3]));
        }
        if (count == 1) {
            return nodes[from];
        }
        int half = Integer.highestOneBit(count - 1);
        return terms.combine(ofNodes(terms, nodes, from, half), ofNodes(terms, nodes, from + half, count - half));
    }

    /** Throws what the operator throws, if anything, before a walk from the first node gets to {@code end}. */
    static void checkBefore(Terms terms, long[] nodes, int first, int end) {
        for (int from = first; from < end; from += Integer.highestOneBit(end - from)) {
            ofNodes(terms, nodes, from, Integer.highestOneBit(end - from));
        }
    }

    private Pairwise() {}
}
