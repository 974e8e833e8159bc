package dev.sunda.internal.heap;

import java.util.Arrays;

/**
 * Numbers objects from 1, in the order in which they are met. Null is 0.
 *
 * <p>Looking every object up costs several times what the rest of a walk does. So unless it is exact, a numbering gives
 * an object a new number each time, and looks up only one in {@link #SAMPLING}, to notice sharing. Of {@code d}
 * distinct objects at most {@code d} samples can miss, so the numbers stay in proportion to {@code d}.
 */
final class Numbering {
    enum Identity {
        /** An object may have several numbers. Once the samples show much sharing, it gets no further ones. */
        UNNEEDED,
        /** If the first objects are all distinct, so are the rest taken to be. That must then be checked. */
        GUESSED,
        EXACT
    }

    /** Ends a walk in which an object has two numbers, and must have one. */
    @SuppressWarnings("serial")
    static final class WrongGuess extends RuntimeException {
        WrongGuess() {
            super(null, null, false, false);
        }
    }

    /** Objects lie in short arrays, which need no copying to grow and are young, so that a store is cheap. */
    static final int CHUNK = 256;

    static final int MAX_OBJECTS = 1 << 29;

    /** How many objects a guess rests on. */
    static final int TRIAL = 4 * CHUNK;

    /** More chunks than this are worth passing on to another walk. */
    private static final int FEW_CHUNKS = 16;

    private static final int SAMPLING = 64;

    /** A longer array of references is always looked up, since each of its numbers costs a copy of it. */
    private static final int SHORT_ARRAY = 16;

    final Allowance allowance;
    private final Identity identity;
    private final boolean copiesArrays;
    private final IdentityTable table = new IdentityTable(this);
    private boolean isExact;
    private Object[][] chunks = {new Object[4]};
    private int count = 1;

    /** How many lookups found their object. */
    private long hits;

    private int[] hashes;

    Numbering(Identity identity, boolean copiesArrays, Allowance allowance) {
        this.allowance = allowance;
        this.identity = identity;
        this.copiesArrays = copiesArrays;
        isExact = identity != Identity.UNNEEDED;
    }

    /** One more than the highest number. */
    int count() {
        return count;
    }

    /** The array in which this number's object is at {@code number % CHUNK}. */
    Object[] chunkOf(int number) {
        return chunks[number / CHUNK];
    }

    /** Where the numbers that share a chunk with this one end. */
    int endOfChunk(int number) {
        return Math.min(count, (number / CHUNK + 1) * CHUNK);
    }

    Object object(int number) {
        return chunkOf(number)[number % CHUNK];
    }

    /** Whether identity is needed and has not been made sure of. */
    boolean isGuessing() {
        return identity == Identity.GUESSED && !isExact;
    }

    int number(Object object) {
        if (object == null) {
            return 0;
        }
        if (isExact || copiesArrays && object instanceof Object[] array && array.length > SHORT_ARRAY) {
            table.reserve(1, 1);
            return intern(object, IdentityTable.hash(object));
        }
        int number = append(object);
        if (number % SAMPLING == 0) {
            sample(number, 1);
        }
        return number;
    }

    /** Numbers at most {@link #CHUNK} objects. {@code expected} is how many are known to come, these included. */
    void numberAll(Object[] objects, int size, int[] numbers, int at, int expected) {
        if (size >= SAMPLING && isExact) {
            internAll(objects, size, numbers, at, expected);
        } else if (size >= SAMPLING && count >= CHUNK && !copiesArrays && hasNoNull(objects, size)) {
            appendAll(objects, size, numbers, at, expected);
        } else {
            for (int index = 0; index < size; index++) {
                numbers[at + index] = number(objects[index]);
            }
        }
    }

    /** The numbering must be exact. */
    boolean contains(Object object) {
        return table.contains(object);
    }

    /** Objects can still be found by number afterwards, but no more can be numbered. */
    void close() {
        table.release();
    }

    /** Nothing may be asked of it afterwards. */
    void release() {
        if (chunks.length > FEW_CHUNKS) {
            Spares.giveChunks(chunks);
        }
        chunks = null;
    }

    private static boolean hasNoNull(Object[] objects, int size) {
        for (int index = 0; index < size; index++) {
            if (objects[index] == null) {
                return false;
            }
        }
        return true;
    }

    private void appendAll(Object[] objects, int size, int[] numbers, int at, int expected) {
        int first = count;
        for (int done = 0, part; done < size; done += part, count += part) {
            if (count % CHUNK == 0) {
                makeRoom(count);
            }
            part = Math.min(size - done, CHUNK - count % CHUNK);
            System.arraycopy(objects, done, chunkOf(count), count % CHUNK, part);
        }
        for (int index = 0; index < size; index++) {
            numbers[at + index] = first + index;
        }
        for (int number = first + (-first & SAMPLING - 1); number < count; number += SAMPLING) {
            sample(number, expected / SAMPLING);
        }
    }

    private void sample(int number, int expected) {
        Object object = object(number);
        table.reserve(1, expected);
        if (table.putIfAbsent(object, IdentityTable.hash(object), number) == number) {
            return;
        }
        if (identity == Identity.GUESSED) {
            throw new WrongGuess();
        }
        // Samples hit this often when each object is met about three times.
        isExact |= ++hits > number / SAMPLING / SAMPLING;
    }

    private void internAll(Object[] objects, int size, int[] numbers, int at, int expected) {
        table.reserve(size, identity == Identity.GUESSED && hits == 0 ? TRIAL : expected);
        int[] batch = hashes == null ? hashes = new int[CHUNK] : hashes;
        for (int index = 0; index < size; index++) {
            batch[index] = IdentityTable.hash(objects[index]);
        }
        table.prefetch(batch, size);
        for (int index = 0; index < size; index++) {
            numbers[at + index] = objects[index] == null ? 0 : intern(objects[index], batch[index]);
        }
    }

    private int intern(Object object, int hash) {
        int number = table.putIfAbsent(object, hash, count);
        if (number == count) {
            append(object);
        } else {
            hits++;
        }
        return number;
    }

    private int append(Object object) {
        int number = count, index = number % CHUNK;
        if (index == 0 || index == chunks[0].length) {
            makeRoom(number);
        }
        chunks[number / CHUNK][index] = object;
        return count++;
    }

    private void makeRoom(int number) {
        if (number < CHUNK) {
            chunks[0] = Arrays.copyOf(chunks[0], 4 * number);
            return;
        }
        if (number >= MAX_OBJECTS) {
            throw new Unfit.TooLarge("it reaches more than " + MAX_OBJECTS + " objects by one path");
        }
        allowance.checkTime();
        if (number == TRIAL && identity == Identity.GUESSED && hits == 0) {
            isExact = false;
        }
        if (number / CHUNK == chunks.length) {
            Object[][] spare = chunks.length == FEW_CHUNKS ? Spares.takeChunks() : null;
            Object[][] longer = spare != null ? spare : new Object[2 * chunks.length][];
            System.arraycopy(chunks, 0, longer, 0, chunks.length);
            chunks = longer;
        }
        if (chunks[number / CHUNK] == null) {
            allowance.take(CHUNK * Allowance.REFERENCE_BYTES);
            chunks[number / CHUNK] = new Object[CHUNK];
        }
    }
}
