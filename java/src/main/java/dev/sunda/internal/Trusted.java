package dev.sunda.internal;

import java.lang.invoke.MethodHandles;

/**
 * Access to every member of every class. Compiled code does what the lambda's own bytecode may do, whatever class that
 * is in, so the Java that acts for it needs the same reach. Use this only once the native library is loaded.
 */
public final class Trusted {
    /** The JDK's own unrestricted lookup. It must never be given to a user's code. */
    public static final MethodHandles.Lookup LOOKUP = Native.trustedLookup();

    private Trusted() {}
}
