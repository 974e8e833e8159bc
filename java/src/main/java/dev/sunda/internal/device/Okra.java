package dev.sunda.internal.device;

import dev.sunda.OffloadException;
import dev.sunda.internal.Native;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.loader.NativeLibrary;
import java.util.Optional;

/** The life of Okra's one context in this process. */
public final class Okra {
    private static final String DISPOSED = "the Okra context has been disposed of, by the JVM's shutdown";
    private static final ShutdownHook HOOK = new ShutdownHook("HSAILShutdown", Okra::dispose);

    /** Null until the context is made. */
    private static volatile String name;
    private static volatile boolean disposed;

    /**
     * Loads the native library and Okra, and makes the context. The first success registers the shutdown hook.
     *
     * @return why the device cannot be used, or nothing if it can
     */
    public static Optional<String> open() {
        if (disposed) {
            return Optional.of(DISPOSED);
        }
        if (name == null) {
            try {
                NativeLibrary.load(true);
                name = Native.openOkra(Settings.library("sunda.okra.library"));
            } catch (OffloadException absent) {
                return Optional.of(absent.getMessage());
            }
            HOOK.register();
        }
        return Optional.empty();
    }

    static boolean isOpen() {
        return name != null && !disposed;
    }

    public static boolean isDisposed() {
        return disposed;
    }

    /** Names the library, once it is open. */
    static String name() {
        return name;
    }

    private static void dispose() {
        disposed = true;
        Native.shutDownOkra();
    }

    private Okra() {}
}
