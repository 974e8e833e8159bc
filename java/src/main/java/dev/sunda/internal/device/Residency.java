package dev.sunda.internal.device;

import java.util.Arrays;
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

    /** Whether a card may have newer elements of this array than Java has, so that no copy can stand for it. */
    public static boolean mayBeOnCard(Object array) {
        if (isAttached) {
            for (ResidentScope scope : scopes) {
                if (scope.names(array)) {
                    return true;
                }
            }
        }
        return false;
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
                name(Stream.of(scopes).flatMap(scope -> Stream.of(scope.leaves())).toArray());
                beginYields(yields);
                isAttached = true;
            }
        }
    }

    /** Brings back what it can before the contexts are destroyed. Closing a scope reports what it could not. */
    static void evacuate() {
        if (isAttached && isActive()) {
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
                    name(scope.leaves());
                }
            } catch (RuntimeException | Error failure) {
                scopes = before;
                throw failure;
            }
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
            release(scope.leaves());
        } finally {
            forget(scope);
        }
    }

    private static void forget(ResidentScope scope) {
        synchronized (LOCK) {
            scopes = Stream.of(scopes).filter(other -> other != scope).toArray(ResidentScope[]::new);
        }
    }

    static void fetch(Object[] arrays) {
        if (isAttached) {
            bringBack(arrays);
        }
    }

    static void update(Object[] arrays) {
        if (isAttached) {
            discard(arrays);
        }
    }

    /** Counts one more scope for each of these arrays of primitives. It names all or none. */
    private static native void name(Object[] arrays);

    /** Brings them back, and counts one scope fewer for each, even if that fails. */
    private static native void release(Object[] arrays);

    private static native void bringBack(Object[] arrays);

    private static native void discard(Object[] arrays);

    private static native void beginYields(int count);

    private static native void endOneYield();

    /** A yield must have begun. */
    private static native void vacateCards();

    private static native void vacateCardsForGood();

    private Residency() {}
}
