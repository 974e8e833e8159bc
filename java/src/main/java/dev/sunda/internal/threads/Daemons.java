package dev.sunda.internal.threads;

import java.security.AccessController;
import java.security.PrivilegedAction;

/** Makes Sunda's threads. They outlive the code that first needed them, so they must not keep its class loader. */
public final class Daemons {
    /** Before it, a new thread holds the loader of each class on its maker's stack, up to a privileged frame. */
    private static final int FIRST_JDK_WITHOUT_ACCESS_CONTROL = 24;

    /** A stack of 0 bytes is the JVM's default. */
    @SuppressWarnings("removal")
    public static Thread unstarted(String name, long stackBytes, Runnable work) {
        if (Runtime.version().feature() >= FIRST_JDK_WITHOUT_ACCESS_CONTROL) {
            return make(name, stackBytes, work);
        }
        return AccessController.doPrivileged((PrivilegedAction<Thread>) () -> make(name, stackBytes, work));
    }

    private static Thread make(String name, long stackBytes, Runnable work) {
        Thread thread = new Thread(null, work, name, stackBytes, false);
        thread.setDaemon(true);
        thread.setContextClassLoader(null);
        return thread;
    }

    private Daemons() {}
}
