package dev.sunda.internal.heap;

/** How an entry that changed gets back to its object. The native library names these by ordinal. */
enum WriteBack {
    STORE,
    ADD,
    MIN,
    MAX,
    COMPARE_AND_SET;

    /** A mode that is right for both. Null is that of an entry that is not written. */
    static WriteBack join(WriteBack one, WriteBack other) {
        return one == null || one == other ? other : other == null ? one : COMPARE_AND_SET;
    }

    /** Returns false, and changes nothing, if the items relied on a value that is no longer there. */
    boolean apply(Kind kind, Object holder, long offset, long before, long after) {
        if (this == STORE) {
            kind.store(holder, offset, after);
            return true;
        }
        if (this == COMPARE_AND_SET) {
            return kind.compareAndSet(holder, offset, before, after);
        }
        long current;
        do {
            current = kind.load(holder, offset);
        } while (!kind.compareAndSet(holder, offset, current, merge(current, before, after)));
        return true;
    }

    private long merge(long current, long before, long after) {
        if (this == ADD) {
            return current + after - before;
        }
        return this == MIN ? Math.min(current, after) : Math.max(current, after);
    }
}
