package dev.sunda.internal.heap;

import static dev.sunda.internal.heap.Numbering.CHUNK;

import java.util.Arrays;

/**
 * Tells whether any object of a numbering has two numbers. Hashes are counted up to two in cells of two bits, which
 * stay in the cache where a table of all the objects would not. Only the objects that share a cell are compared.
 */
final class Repeats {
    private static final int WORD_SHIFT = 4, CELLS_PER_WORD = 1 << WORD_SHIFT;

    /** The fewest cells for each object. At most about one object in this many then shares its cell. */
    private static final int CELLS_PER_OBJECT = 8;

    private final Numbering objects;
    private final int[] hashes;
    private final int[] cells;
    private final int shift;

    Repeats(Numbering objects) {
        this.objects = objects;
        int words = 2 * Integer.highestOneBit(objects.count() / (CELLS_PER_WORD / CELLS_PER_OBJECT));
        words = Math.min(words, Integer.MAX_VALUE / CELLS_PER_WORD + 1);
        hashes = (int[]) Spares.take(Kind.INT, objects.count());
        cells = (int[]) Spares.take(Kind.INT, words);
        Arrays.fill(cells, 0, words, 0);
        shift = Integer.numberOfLeadingZeros(words * CELLS_PER_WORD) + 1;
    }

    /** Takes some numbers of one chunk, best while their objects are in the cache. */
    void add(Object[] chunk, int from, int to) {
        for (int index = from % CHUNK, first = from - index, end = to - first; index < end; index++) {
            hashes[first + index] = IdentityTable.hash(chunk[index]);
        }
    }

    /** May be asked once, when every number has been added. */
    boolean areAny() {
        count();
        int[] suspects = new int[CHUNK];
        IdentityTable table = new IdentityTable(objects);
        boolean isFound = false;
        for (int from = 1, to; !isFound && from < objects.count(); from = to) {
            to = objects.endOfChunk(from);
            int size = findSuspects(from, to, suspects);
            table.reserve(size, (objects.count() - from) / CELLS_PER_OBJECT);
            for (int index = 0; index < size; index++) {
                int number = suspects[index];
                isFound |= table.putIfAbsent(objects.object(number), hashes[number], number) != number;
            }
        }
        table.release();
        Spares.give(Kind.INT, hashes);
        Spares.give(Kind.INT, cells);
        return isFound;
    }

    /** A cell's low bit is set by its first hash, and its high bit by any other. */
    private void count() {
        for (int number = 1, end = objects.count(); number < end; number++) {
            int cell = hashes[number] >>> shift, word = cells[cell >>> WORD_SHIFT], low = 1 << 2 * cell;
            cells[cell >>> WORD_SHIFT] = word | low | (word & low) << 1;
        }
    }

    private int findSuspects(int from, int to, int[] suspects) {
        int size = 0;
        for (int number = from; number < to; number++) {
            int cell = hashes[number] >>> shift;
            suspects[size] = number;
            size += cells[cell >>> WORD_SHIFT] >>> 2 * cell + 1 & 1;
        }
        return size;
    }
}
