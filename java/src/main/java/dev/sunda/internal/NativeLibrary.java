package dev.sunda.internal;

import dev.sunda.OffloadException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;

/** Loads the native library on first use. It tries once, and remembers a failure. */
final class NativeLibrary {
    private static final String NAME = "sunda";
    private static final AtomicBoolean FAILURE_REPORTED = new AtomicBoolean();

    private static volatile boolean loaded;
    private static volatile Throwable failure;

    /** Tells whether {@link Native} may be called, without loading anything. */
    static boolean isLoaded() {
        return loaded;
    }

    /** Returns whether {@link Native} may be called. If not, it says why on stderr, once, or throws if strict. */
    static boolean load(boolean strict) {
        if (!loaded && failure == null) {
            loadOnce();
        }
        if (loaded) {
            return true;
        }
        if (strict) {
            throw new OffloadException("cannot load Sunda's native library: " + failure, failure);
        }
        if (!FAILURE_REPORTED.getAndSet(true)) {
            System.err.println("sunda: cannot load the native library, so lambdas run on the JVM: " + failure);
        }
        return false;
    }

    /** Tries to load the library, and returns the reason if it cannot. It prints nothing. */
    static Optional<String> absence() {
        try {
            load(true);
            return Optional.empty();
        } catch (OffloadException missing) {
            return Optional.of(missing.getMessage());
        }
    }

    private static synchronized void loadOnce() {
        if (loaded || failure != null) {
            return;
        }
        try {
            loadInstalledOrBundled();
            Native.initialize(Runtime.getRuntime().availableProcessors());
            loaded = true;
        } catch (IOException | UnsatisfiedLinkError | IllegalCallerException | SecurityException cause) {
            failure = cause;
        }
    }

    private static void loadInstalledOrBundled() throws IOException {
        try {
            // This does nothing if the program has made the same call.
            System.loadLibrary(NAME);
        } catch (UnsatisfiedLinkError notInstalled) {
            loadBundled();
        }
    }

    private static void loadBundled() throws IOException {
        String fileName = System.mapLibraryName(NAME);
        String platform = platform(System.getProperty("os.name"), System.getProperty("os.arch"));
        String resource = "/dev/sunda/native/" + platform + "/" + fileName;
        try (InputStream library = NativeLibrary.class.getResourceAsStream(resource)) {
            if (library == null) {
                throw new FileNotFoundException("the jar has no library for " + platform);
            }
            try {
                loadTemporaryCopy(library, fileName);
            } catch (IOException | UnsatisfiedLinkError cause) {
                throw new IOException(
                        cause + " (java.io.tmpdir must name a directory that allows writing and execution)", cause);
            }
        }
    }

    private static void loadTemporaryCopy(InputStream library, String fileName) throws IOException {
        // A new directory has mode 0700, so no other user can swap the file before it is loaded.
        Path directory = Files.createTempDirectory(NAME).toAbsolutePath();
        Path copy = directory.resolve(fileName);
        try {
            // The JVM may exit while a daemon thread is here.
            directory.toFile().deleteOnExit();
            copy.toFile().deleteOnExit();
            Files.copy(library, copy);
            System.load(copy.toString());
        } finally {
            // These may fail without harm: on NFS a loaded file keeps its directory from being removed.
            copy.toFile().delete();
            directory.toFile().delete();
        }
    }

    /** Names the jar's folder for a platform, such as {@code linux-x86_64} or {@code linux-aarch64}. */
    static String platform(String osName, String osArch) {
        return osName.toLowerCase(Locale.ROOT).replace(" ", "") + "-" + (osArch.equals("amd64") ? "x86_64" : osArch);
    }

    private NativeLibrary() {}
}
