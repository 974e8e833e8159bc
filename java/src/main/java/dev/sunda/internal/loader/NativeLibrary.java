package dev.sunda.internal.loader;

import dev.sunda.OffloadException;
import dev.sunda.internal.Native;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;

/** Loads the native library on first use. It tries once, and remembers a failure. */
public final class NativeLibrary {
    private static final String NAME = "sunda", FILE_NAME = System.mapLibraryName(NAME);
    private static final AtomicBoolean FAILURE_REPORTED = new AtomicBoolean();

    private static volatile boolean loaded;
    private static volatile OffloadException failure;

    /** Tells whether {@link Native} may be called, without loading anything. */
    public static boolean isLoaded() {
        return loaded;
    }

    /** Returns whether {@link Native} may be called. If not, it says why on stderr, once, or throws if strict. */
    public static boolean load(boolean strict) {
        if (!loaded && failure == null) {
            loadOnce();
        }
        if (loaded) {
            return true;
        }
        if (strict) {
            throw new OffloadException(failure.getMessage(), failure.getCause());
        }
        if (!FAILURE_REPORTED.getAndSet(true)) {
            System.err.println(failure.getCause() == null
                    ? "sunda: lambdas run on the JVM, because " + failure.getMessage()
                    : "sunda: cannot load the native library, so lambdas run on the JVM: " + failure.getCause());
        }
        return false;
    }

    /** Tries to load the library, and returns the reason if it cannot. It prints nothing. */
    public static Optional<String> absence() {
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
        Optional<String> obstacle = KnownVms.obstacle();
        if (obstacle.isPresent()) {
            failure = new OffloadException(obstacle.get());
            return;
        }
        try {
            loadInstalledOrBundled();
            int processors = Runtime.getRuntime().availableProcessors();
            Native.initialize(processors, CacheFolder.openForCode(), CacheFolder.codeBytes());
            loaded = true;
        } catch (IOException | UnsatisfiedLinkError | IllegalCallerException | SecurityException cause) {
            failure = new OffloadException("cannot load Sunda's native library: " + cause, cause);
        }
    }

    private static void loadInstalledOrBundled() throws IOException {
        String platform = platform(System.getProperty("os.name"), System.getProperty("os.arch"));
        URL bundled = NativeLibrary.class.getResource("/dev/sunda/native/" + platform + "/" + FILE_NAME);
        try {
            // This does nothing if the program has made the same call, and fails if another class loader has.
            System.loadLibrary(NAME);
        } catch (UnsatisfiedLinkError notInstalled) {
            if (bundled == null) {
                throw new FileNotFoundException("the jar has no library for " + platform);
            }
            loadBundled(bundled);
            return;
        }
        if (bundled != null) {
            Fingerprint.check(bundled);
        }
    }

    private static void loadBundled(URL bundled) throws IOException {
        try {
            System.load(LibraryCache.find(bundled).toString());
            return;
        } catch (IOException | UnsatisfiedLinkError | InvalidPathException | UnsupportedOperationException noCache) {
            // The home is read-only or forbids execution, or another class loader has that copy.
        }
        try (InputStream library = connect(bundled).getInputStream()) {
            loadTemporaryCopy(library);
        } catch (IOException | UnsatisfiedLinkError cause) {
            throw new IOException(
                    cause + " (java.io.tmpdir must name a directory that allows writing and execution)", cause);
        }
    }

    /** The JDK would share one open jar among class loaders, any of which may close it. */
    static URLConnection connect(URL bundled) throws IOException {
        URLConnection connection = bundled.openConnection();
        connection.setUseCaches(false);
        return connection;
    }

    private static void loadTemporaryCopy(InputStream library) throws IOException {
        // A new directory has mode 0700, so no other user can swap the file before it is loaded.
        Path directory = Files.createTempDirectory(NAME).toAbsolutePath();
        Path copy = directory.resolve(FILE_NAME);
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
