package dev.sunda.internal.heap;

import java.util.Arrays;
import java.util.BitSet;

/**
 * The volatile and atomic values that one walk met, in order, for the next walk to use in place of those that it finds.
 * {@code src/runtime/marshal/volatiles.rs} says why. Two walks meet the same holders in the same order unless another
 * thread has changed the way to them.
 */
final class VolatileLog {
    /** What {@link #endPass} returns unless just one place has changed. */
    static final int NOTHING = -1, SEVERAL = -2;

    /** What is noted of a run, which is more than of a value. */
    private static final long RUN_BYTES = Allowance.REFERENCE_BYTES + Long.BYTES + Integer.BYTES;

    /** That of the current walk. */
    Allowance allowance;

    private final BitSet supplies = new BitSet();

    /** A run is one field, or all the elements of one array. Its values begin at its start. */
    private Object[] holders = new Object[4];

    private long[] offsets = new long[4];
    private int[] starts = new int[4];

    /** Each value is in one of these, and the other may be too short to have its index. */
    private long[] numbers = {};

    private Object[] references = {};

    private int runs, values, earlierRuns;

    /** Whether this walk has left the way of the last, or there was none. */
    private boolean hasStrayed = true;

    private boolean mayGuess = true, areSeveralChanged, isChangedAReference;
    private int changedRun = NOTHING, changedIndex;

    /** @param supplies the positions of those that hold volatile values */
    VolatileLog(int[] supplies) {
        for (int supply : supplies) {
            this.supplies.set(supply);
        }
    }

    boolean covers(int supply) {
        return supplies.get(supply);
    }

    /** Begins a run, for each of whose values {@code exchange} must then be called. */
    void visit(Object holder, long offset) {
        if (runs == holders.length) {
            holders = Arrays.copyOf(holders, longer(runs));
            offsets = Arrays.copyOf(offsets, holders.length);
            starts = Arrays.copyOf(starts, holders.length);
        }
        hasStrayed |= runs >= earlierRuns || holders[runs] != holder || offsets[runs] != offset;
        if (hasStrayed) {
            holders[runs] = holder;
            offsets[runs] = offset;
            starts[runs] = values;
        }
        runs++;
    }

    /** Notes a value, and returns the one to use. */
    long exchange(long found) {
        if (values >= numbers.length) {
            numbers = Arrays.copyOf(numbers, longer(values));
        }
        long used = hasStrayed ? found : numbers[values];
        if (used != found) {
            noteChange(false);
        }
        numbers[values++] = found;
        return used;
    }

    Object exchangeReference(Object found) {
        if (values >= references.length) {
            references = Arrays.copyOf(references, longer(values));
        }
        Object used = hasStrayed ? found : references[values];
        if (used != found) {
            noteChange(true);
        }
        references[values++] = found;
        return used;
    }

    private void noteChange(boolean isReference) {
        int run = runs - 1, index = values - starts[run];
        if (changedRun == NOTHING) {
            changedRun = run;
            changedIndex = index;
            isChangedAReference = isReference;
        }
        areSeveralChanged |= !isOfChangedRun(run) || index != changedIndex;
    }

    private boolean isOfChangedRun(int run) {
        return holders[run] == holders[changedRun] && offsets[run] == offsets[changedRun];
    }

    /** Whether no walk has yet had to begin again. */
    boolean mayGuess() {
        return mayGuess;
    }

    /** For a walk that guessed wrong and begins again. It has overwritten the last walk's values. */
    void restart() {
        runs = values = 0;
        hasStrayed = true;
        mayGuess = false;
    }

    /** Returns what this walk found changed: {@link #NOTHING}, {@link #SEVERAL}, or a number for the one place. */
    int endPass() {
        boolean areSeveral = hasStrayed || runs != earlierRuns || areSeveralChanged;
        int changed = areSeveral ? SEVERAL : changedRun == NOTHING ? NOTHING : spreadChange();
        earlierRuns = runs;
        runs = values = 0;
        changedRun = NOTHING;
        hasStrayed = areSeveralChanged = false;
        return changed;
    }

    /** A walk may meet one place many times, and must then use one value. Returns where that is first noted. */
    private int spreadChange() {
        Object noted = isChangedAReference ? references : numbers;
        int first = NOTHING;
        for (int run = runs - 1; run >= 0; run--) {
            if (isOfChangedRun(run)) {
                first = starts[run] + changedIndex;
                System.arraycopy(noted, starts[changedRun] + changedIndex, noted, first, 1);
            }
        }
        return first;
    }

    private int longer(int length) {
        if (length >= Buffer.MAX_LENGTH) {
            throw new Unfit.TooLarge("it reaches more than " + Buffer.MAX_LENGTH + " volatile values");
        }
        allowance.take((2L * length + 4) * RUN_BYTES);
        return (int) Math.min(2L * length + 4, Buffer.MAX_LENGTH);
    }
}
