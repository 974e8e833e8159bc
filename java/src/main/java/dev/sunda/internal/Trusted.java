package dev.sunda.internal;

import java.lang.invoke.MethodHandles;

/**
 * Access to every member of every class. Compiled code does what the lambda's own bytecode may do, whatever class that
 * is in, so the Java that acts for it needs the same reach. Use this only once the native library is loaded.
 */
public final class Trusted {
    /** The JDK's own unrestricted lookup. It must never be given to a user's code. */
    public static final MethodHandles.Lookup LOOKUP = Native.trustedLookup();

    /** Whether {@code user} may name a class, as its flags and their modules decide. The native library asks too. */
    public static boolean isAccessible(Class<?> type, Class<?> user) {
        try {
            LOOKUP.in(user).accessClass(type);
            return true;
        } catch (IllegalAccessException refusal) {
            return false;
        }
    }

    private Trusted() {}
}
