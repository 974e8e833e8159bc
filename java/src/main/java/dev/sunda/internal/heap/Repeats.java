package dev.sunda.internal.heap;

import static dev.sunda.internal.heap.Numbering.CHUNK;

/**
 * Tells whether any object of a numbering has two numbers. One table of them all would miss the cache at every entry,
 * so they are first sorted into buckets by their hashes, and each bucket is checked with a small table.
 */
final class Repeats {
    private static final int OBJECTS_PER_BUCKET = 2048;

    /** The ends of more buckets than this would not stay in the cache while they are filled. */
    private static final int MOST_BUCKETS = 512;

    private final Numbering objects;
    private final int[] hashes;

    /** For each bucket its size, then its start, and in the end its end. */
    private final int[] bounds;

    Repeats(Numbering objects) {
        this.objects = objects;
        hashes = (int[]) Spares.take(Kind.INT, objects.count(), objects.allowance);
        bounds = new int[Math.min(Integer.highestOneBit(objects.count() / OBJECTS_PER_BUCKET + 1), MOST_BUCKETS)];
    }

    /** Takes some numbers of one chunk, best while their objects are in the cache. */
    void add(Object[] chunk, int from, int to) {
        for (int index = from % CHUNK, first = from - index, end = to - first; index < end; index++) {
            hashes[first + index] = IdentityTable.hash(chunk[index]);
        }
        for (int number = from; number < to; number++) {
            bounds[hashes[number] & bounds.length - 1]++;
        }
    }

    /** May be asked once, when every number has been added. */
    boolean areAny() {
        long[] entries = sortIntoBuckets();
        IdentityTable table = new IdentityTable(objects);
        boolean isFound = false;
        for (int bucket = 0, start = 0; !isFound && bucket < bounds.length; start = bounds[bucket++]) {
            isFound = table.findsRepeat(entries, start, bounds[bucket]);
        }
        table.release();
        Spares.give(Kind.INT, hashes, objects.allowance);
        Spares.give(Kind.LONG, entries, objects.allowance);
        return isFound;
    }

    private long[] sortIntoBuckets() {
        for (int bucket = 0, start = 0; bucket < bounds.length; bucket++) {
            int size = bounds[bucket];
            bounds[bucket] = start;
            start += size;
        }
        long[] entries = (long[]) Spares.take(Kind.LONG, objects.count(), objects.allowance);
        for (int number = 1, end = objects.count(); number < end; number++) {
            entries[bounds[hashes[number] & bounds.length - 1]++] = IdentityTable.entry(hashes[number], number);
        }
        return entries;
    }
}
