package dev.sunda.internal.loader;

import java.io.File;
import java.io.IOException;

/**
 * Empty files in the cache, by which a program tells its next run what has gained. That run removes what it finds, and
 * must gain again to leave it again, so no mark stays stale. A mark decides only when a lambda is compiled.
 */
public final class Marks {
    private static final String PROGRAM = "";

    private static volatile boolean wasProgramMarked;

    /** Takes the mark that says that there are others. */
    public static boolean takeProgram() {
        if (take(PROGRAM)) {
            wasProgramMarked = true;
        }
        return wasProgramMarked;
    }

    public static boolean wasProgramMarked() {
        return wasProgramMarked;
    }

    /** @param subject what the mark is about */
    public static boolean take(String subject) {
        try {
            File folder = CacheFolder.codeLocation();
            return folder != null && new File(folder, nameOf(subject)).delete();
        } catch (SecurityException barred) {
            return false;
        }
    }

    /** Leaves the program's mark too. It does nothing unless the library is using the cache. */
    public static void leave(String subject) {
        File folder = CacheFolder.codeInUse;
        try {
            if (folder != null) {
                new File(folder, nameOf(subject)).createNewFile();
                new File(folder, nameOf(PROGRAM)).createNewFile();
            }
        } catch (IOException | SecurityException unwritable) {
            // The next run then starts as this one did.
        }
    }

    /** A program is known by its main class or its jar, and not by its arguments. */
    private static String nameOf(String subject) {
        String command = System.getProperty("sun.java.command", "");
        int end = command.indexOf(' ');
        long program = (end < 0 ? command : command.substring(0, end)).hashCode();
        return "gain".concat(Long.toHexString(program << Integer.SIZE ^ subject.hashCode()));
    }

    private Marks() {}
}
