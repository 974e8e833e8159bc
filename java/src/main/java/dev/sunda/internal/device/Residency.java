package dev.sunda.internal.device;

import dev.sunda.internal.device.ResidentScope.Selection;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/**
 * The scopes that are open. The native library keeps their arrays on a card, and hears of them only once a card has
 * been opened. No thread waits for a card while it holds the lock.
 */
public final class Residency {
    private static final Object LOCK = new Object();

    private static volatile ResidentScope[] scopes = {};

    /** Whether the native library knows of every open scope, and of every yield that has not ended. */
    private static volatile boolean isAttached;

    private static int yields;

    /** Whether some scope is open. */
    public static boolean isActive() {
        return scopes.length > 0;
    }

    /** Whether some scope is open, and a card has been. */
    public static boolean mayKeepData() {
        return isAttached && isActive();
    }

    /** Whether it is an array of primitives, or a table of rows. */
    public static boolean holdsPrimitives(Class<?> type) {
        return Reachable.holdsPrimitives(type);
    }

    /** Whether a card may have newer elements of this array than Java has, so that no copy can stand for it. */
    public static boolean mayBeOnCard(Object array) {
        return scopeOf(array) != null;
    }

    /** The oldest scope that names an object, or null. It is also null until a card has been opened. */
    public static ResidentScope scopeOf(Object object) {
        if (isAttached) {
            for (ResidentScope scope : scopes) {
                if (scope.names(object)) {
                    return scope;
                }
            }
        }
        return null;
    }

    /**
     * Call it before code of the user's runs anywhere but on a card: that code may read or write any array. It brings
     * all arrays back, and no card keeps any until its result has been given to {@link #endYield}.
     */
    public static boolean yieldToHost() {
        if (!isActive()) {
            return false;
        }
        synchronized (LOCK) {
            yields++;
            if (!isAttached) {
                return true;
            }
            beginYields(1);
        }
        try {
            vacateCards();
        } catch (RuntimeException | Error failure) {
            endYield(true);
            throw failure;
        }
        return true;
    }

    public static void endYield(boolean hasYielded) {
        if (hasYielded) {
            synchronized (LOCK) {
                yields--;
                if (isAttached) {
                    endOneYield();
                }
            }
        }
    }

    /** Runs code of the user's, which may use any array, between {@link #yieldToHost} and {@link #endYield}. */
    public static void onHost(Runnable work) {
        boolean hasYielded = yieldToHost();
        try {
            work.run();
        } finally {
            endYield(hasYielded);
        }
    }

    /** Must come before the first launch on a card. */
    static void attach() {
        synchronized (LOCK) {
            if (!isAttached) {
                name(Stream.of(scopes).flatMap(scope -> Stream.of(scope.whole().arrays())).toArray());
                Stream.of(scopes).forEach(Residency::nameRanges);
                beginYields(yields);
                isAttached = true;
            }
        }
    }

    /** Brings back what it can before the contexts are destroyed. Closing a scope reports what it could not. */
    static void evacuate() {
        if (mayKeepData()) {
            vacateCardsForGood();
        }
    }

    static void add(ResidentScope scope) {
        synchronized (LOCK) {
            ResidentScope[] before = scopes, after = Arrays.copyOf(before, before.length + 1);
            after[before.length] = scope;
            // Walks must leave its arrays in place before any card can keep them.
            scopes = after;
            try {
                if (isAttached) {
                    name(scope.whole().arrays());
                    nameRanges(scope);
                }
            } catch (RuntimeException | Error failure) {
                scopes = before;
                throw failure;
            }
        }
    }

    private static void nameRanges(ResidentScope scope) {
        for (NamedRange range : scope.whole().ranges()) {
            if (!range.hasEnded) {
                nameRange(range.id, range.extent.address(), range.extent.bytes());
            }
        }
    }

    /** Must follow {@link #add}. It brings back what a card holds across the ends of the scope's ranges. */
    static void makeWayFor(Selection added) {
        if (isAttached && !added.ranges().isEmpty()) {
            fitWindows();
        }
    }

    /** When it returns, no card uses the memory through this range. */
    static void end(NamedRange range) {
        synchronized (LOCK) {
            range.hasEnded = true;
            if (!isAttached) {
                return;
            }
        }
        releaseRange(range.id);
    }

    /** Runs every step, and throws the first exception. */
    static void runAll(List<Runnable> steps) {
        RuntimeException first = null;
        for (Runnable step : steps) {
            try {
                step.run();
            } catch (RuntimeException failure) {
                first = first == null ? failure : first;
            }
        }
        if (first != null) {
            throw first;
        }
    }

    static void remove(ResidentScope scope) {
        synchronized (LOCK) {
            if (!isAttached) {
                forget(scope);
                return;
            }
        }
        try {
            release(scope.whole().arrays());
        } finally {
            forget(scope);
        }
    }

    private static void forget(ResidentScope scope) {
        synchronized (LOCK) {
            scopes = Stream.of(scopes).filter(other -> other != scope).toArray(ResidentScope[]::new);
        }
    }

    static void fetch(Selection selected) {
        if (isAttached) {
            bringBack(selected.arrays());
            selected.ranges().forEach(range -> bringBackRange(range.id));
        }
    }

    static void update(Selection selected) {
        if (isAttached) {
            discard(selected.arrays());
            selected.ranges().forEach(range -> discardRange(range.id));
        }
    }

    /** Counts one more scope for each of these arrays of primitives. It names all or none. */
    public static native void name(Object[] arrays);

    /** Brings them back, and counts one scope fewer for each, even if that fails. */
    public static native void release(Object[] arrays);

    private static native void bringBack(Object[] arrays);

    private static native void discard(Object[] arrays);

    private static native void nameRange(long id, long address, long bytes);

    private static native void fitWindows();

    /** This and the next two ignore a range that is not named. */
    private static native void releaseRange(long id);

    private static native void bringBackRange(long id);

    private static native void discardRange(long id);

    private static native void beginYields(int count);

    private static native void endOneYield();

    /** A yield must have begun. */
    private static native void vacateCards();

    private static native void vacateCardsForGood();

    private Residency() {}
}
