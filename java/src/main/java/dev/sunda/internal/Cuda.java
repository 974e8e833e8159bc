package dev.sunda.internal;

import dev.sunda.OffloadException;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;

/** The life of the CUDA driver in this process: opening cards, and the teardown. */
public final class Cuda {
    private static final String OMIT_DEVICE_INIT = "graal.ptx.omitDeviceInit";
    private static final String DESTROYED =
            "the CUDA context has been destroyed, by destroyContext or the JVM's shutdown";

    private static final Set<Integer> OPEN_CARDS = ConcurrentHashMap.newKeySet();
    private static final AtomicBoolean HOOKED = new AtomicBoolean();

    private static volatile boolean destroyed;

    /** Whether the user has asked that no driver be touched. A bare {@code -D} counts as true. */
    public static boolean isOmitted() {
        String value = System.getProperty(OMIT_DEVICE_INIT, "false");
        return value.isEmpty() || Boolean.parseBoolean(value.strip());
    }

    /** The card that {@code sunda.device} names, or the first. */
    public static int selectedCard() {
        return Settings.current().card();
    }

    /**
     * Loads the native library and the driver, and readies a card. The first success registers the shutdown hook.
     *
     * @return why the card cannot be used, or nothing if it can
     */
    public static Optional<String> open(int card) {
        if (destroyed) {
            return Optional.of(DESTROYED);
        }
        if (OPEN_CARDS.contains(card)) {
            return Optional.empty();
        }
        if (isOmitted()) {
            return Optional.of(OMIT_DEVICE_INIT + " is set, so no driver is loaded");
        }
        try {
            NativeLibrary.load(true);
            String library = System.getProperty("sunda.cuda.library", "").strip();
            Native.openCard(library.isEmpty() ? null : library, card);
        } catch (OffloadException absent) {
            return Optional.of(absent.getMessage());
        }
        registerHook();
        OPEN_CARDS.add(card);
        return Optional.empty();
    }

    /** Whether {@link #destroy} has been called. */
    public static boolean isDestroyed() {
        return destroyed;
    }

    /** Stops launches at their next slice, and destroys the contexts unless one is still running after a second. */
    public static void destroy() {
        destroyed = true;
        if (NativeLibrary.isLoaded()) {
            Native.shutDownCuda();
        }
    }

    private static void registerHook() {
        try {
            if (!HOOKED.getAndSet(true)) {
                Runtime.getRuntime().addShutdownHook(new Thread(Cuda::destroy, "PTXShutdown"));
            }
        } catch (IllegalStateException shuttingDown) {
            // The launch comes from another hook. The driver frees the context when the process ends.
        }
    }

    private Cuda() {}
}
