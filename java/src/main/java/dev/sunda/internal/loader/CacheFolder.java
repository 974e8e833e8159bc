package dev.sunda.internal.loader;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;

/** The user's own folder for what Sunda can make again: its library, and machine code in a folder below. */
final class CacheFolder {
    private static final String BOUND = "sunda.cache.disk", CODE = "code";
    private static final long DEFAULT_MEGABYTES = 64;

    /** Bits of a file's mode. */
    private static final int OTHERS_ANY = 0077, OTHERS_WRITE = 0022, STICKY = 01000;

    /** Set once the library has been given the folder for code. */
    static volatile File codeInUse;

    /** Nothing is checked, and it may not be an absolute path. */
    private static File location() {
        String named = System.getenv("XDG_CACHE_HOME");
        File base = new File(named == null ? "" : named);
        return new File(base.isAbsolute() ? base : new File(System.getProperty("user.home"), ".cache"), "sunda");
    }

    /** Makes the folder if need be. It throws unless no other user could have put anything there. */
    static Path open() throws IOException {
        Path wanted = location().toPath();
        // A user without an account has the home "?", and a service's may be named but absent.
        if (!wanted.isAbsolute() || !Files.isDirectory(wanted.getParent().resolveSibling(""))) {
            throw new IOException("there is no home");
        }
        return openPrivate(wanted);
    }

    private static Path openPrivate(Path wanted) throws IOException {
        var ownerOnly = PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));
        Path folder = Files.createDirectories(wanted, ownerOnly).toRealPath();
        int user = (int) Files.getAttribute(Path.of("/proc/self"), "unix:uid");
        for (Path each = folder; each != null; each = each.getParent()) {
            Map<String, Object> facts = Files.readAttributes(each, "unix:uid,mode");
            int owner = (int) facts.get("uid"), mode = (int) facts.get("mode");
            boolean isSafe = each == folder
                    ? owner == user && (mode & OTHERS_ANY) == 0
                    : (owner == user || owner == 0) && ((mode & OTHERS_WRITE) == 0 || (mode & STICKY) != 0);
            if (!isSafe) {
                throw new IOException(each + " is not private");
            }
        }
        return folder;
    }

    /** The most bytes of the folder for code. It is 0 if that is turned off, and negative if the setting is wrong. */
    static long codeBytes() {
        String value = System.getProperty(BOUND, "").strip();
        if (value.equalsIgnoreCase("off") || value.equalsIgnoreCase("false")) {
            return 0;
        }
        try {
            boolean isDefault = value.isEmpty() || value.equalsIgnoreCase("on") || value.equalsIgnoreCase("true");
            return (isDefault ? DEFAULT_MEGABYTES : Integer.parseInt(value)) << 20;
        } catch (NumberFormatException notANumber) {
            return -1;
        }
    }

    /** The folder for code, with nothing checked or made. Null if there is to be none. */
    static File codeLocation() {
        File folder = codeBytes() > 0 ? new File(location(), CODE) : null;
        return folder != null && folder.isAbsolute() ? folder : null;
    }

    /** The folder for code, or null if it is turned off or cannot be used. */
    static String openForCode() {
        if (codeBytes() < 0) {
            System.err.println("sunda: no machine code is cached, because " + BOUND
                    + " must be off or a whole number of megabytes, but is \"" + System.getProperty(BOUND) + "\"");
        }
        try {
            codeInUse = codeBytes() > 0 ? openPrivate(open().resolve(CODE)).toFile() : null;
        } catch (IOException | InvalidPathException | UnsupportedOperationException | SecurityException unusable) {
            return null;
        }
        return codeInUse == null ? null : codeInUse.getPath();
    }

    private CacheFolder() {}
}
