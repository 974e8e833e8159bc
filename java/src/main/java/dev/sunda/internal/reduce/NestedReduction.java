package dev.sunda.internal.reduce;

/**
 * What a kernel runs in place of {@link Reduction#reduce}, for a reduction inside an item. It goes through the
 * {@link Pairwise} tree from left to right, so the first exception is the one to throw.
 *
 * <p>It is written for the compiler. The arrays have constant lengths, and the loops over them are unrolled, so the
 * totals that wait for a right-hand partner stay in registers. The JVM runs it only to finish an item.
 */
final class NestedReduction {
    /** The greatest sizes of functions that are worth sixteen copies, and four. */
    private static final int TINY = 48, SMALL = 128;

    /** The greatest size of a map that is worth one more copy, for a team. */
    private static final int MEDIUM = 800;

    /** The height of a section's tree, unless the operator is too large for a copy at each level. */
    private static final int SECTION_HEIGHT = 10;

    static long reduce(Terms terms, int count, long identity) {
        if (isOrderless(terms)) {
            long total = identity;
            for (int item = 0; item < count; item++) {
                total = terms.combine(total, terms.value(item));
            }
            return total;
        }
        if (count <= 0) {
            return identity;
        }
        int map = sizeOfMap(terms), sectionHeight = sizeOfOperator(terms) <= TINY ? SECTION_HEIGHT : 0;
        int blockHeight = sectionHeight == 0 || map > SMALL ? 0 : map > TINY ? 2 : 4;
        if (map <= MEDIUM && sectionHeight > 0 && hasTeam()) {
            long total = identity;
            for (int item = 0; item < count; item++) {
                total = terms.combine(leaf(total, 0), leaf(terms.value(item), 1));
            }
            return total;
        }
        return terms.combine(identity, ofSections(terms, count, sectionHeight, blockHeight));
    }

    /** The compiler knows these three by name, and gives a constant: how many operations the map compiles to. */
    private static int sizeOfMap(Terms terms) {
        return Integer.MAX_VALUE;
    }

    private static int sizeOfOperator(Terms terms) {
        return Integer.MAX_VALUE;
    }

    /** Whether the operator is one operation that gives the same in any order, as an integer sum does. */
    private static boolean isOrderless(Terms terms) {
        return false;
    }

    /** Whether a GPU gives the item a team of threads. The compiler then makes a tree of the loop with the leaves. */
    private static boolean hasTeam() {
        return false;
    }

    /** Marks the operator's left (0) or right (1) operand. */
    private static long leaf(long value, int side) {
        return value;
    }

    /** The waiting totals are a stack whose top is always the first element, with one for each set bit of done. */
    private static long ofSections(Terms terms, int count, int height, int blockHeight) {
        long[] stack = new long[Integer.SIZE - 1 - height];
        int last = count - 1 >> height;
        for (int done = 0; done <= last; done++) {
            int first = done << height;
            long total = height == 0
                    ? terms.value(first)
                    : ofSection(terms, first, Math.min(count - first, 1 << height), blockHeight);
            int partners = done == last ? Integer.bitCount(done) : Integer.numberOfTrailingZeros(~done);
            for (; partners > 0; partners--) {
                total = terms.combine(stack[0], total);
                for (int depth = 1; depth < stack.length; depth++) {
                    stack[depth - 1] = stack[depth];
                }
            }
            for (int depth = stack.length - 1; depth > 0; depth--) {
                stack[depth] = stack[depth - 1];
            }
            stack[0] = total;
        }
        return stack[0];
    }

    /** Each waiting total has its place by its height, so none moves. Blocks come first, and then single items. */
    private static long ofSection(Terms terms, int first, int count, int blockHeight) {
        long[] waiting = new long[SECTION_HEIGHT + 1];
        int blocks = count >> blockHeight;
        for (int block = 0; block < blocks; block++) {
            long total = ofBlock(terms, first + (block << blockHeight), blockHeight);
            climb(terms, waiting, total, block, blockHeight, SECTION_HEIGHT);
        }
        if (blockHeight > 0) {
            int rest = first + (blocks << blockHeight), left = count & (1 << blockHeight) - 1;
            for (int item = 0; item < left; item++) {
                climb(terms, waiting, terms.value(rest + item), item, 0, blockHeight - 1);
            }
        }
        long total = waiting[0];
        for (int height = 1; height <= SECTION_HEIGHT; height++) {
            if ((count >> height & 1) != 0) {
                total = (count & (1 << height) - 1) == 0 ? waiting[height] : terms.combine(waiting[height], total);
            }
        }
        return total;
    }

    /** Combines a node, whose number at its height is given, with those that wait for it. It then waits in turn. */
    private static void climb(Terms terms, long[] waiting, long total, int number, int from, int top) {
        for (int height = from; height <= top; height++) {
            if (height == top || (number >> height - from & 1) == 0) {
                waiting[height] = total;
                return;
            }
            total = terms.combine(waiting[height], total);
        }
    }

    private static long ofBlock(Terms terms, int first, int height) {
        return height == 0 ? terms.value(first) : height == 2 ? ofFour(terms, first) : ofSixteen(terms, first);
    }

    static long ofSixteen(Terms terms, int first) {
        long left = terms.combine(ofFour(terms, first), ofFour(terms, first + 4));
        return terms.combine(left, terms.combine(ofFour(terms, first + 8), ofFour(terms, first + 12)));
    }

    private static long ofFour(Terms terms, int first) {
        long left = terms.combine(terms.value(first), terms.value(first + 1));
        return terms.combine(left, terms.combine(terms.value(first + 2), terms.value(first + 3)));
    }

    private NestedReduction() {}
}
