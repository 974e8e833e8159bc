package dev.sunda.internal.device;

import dev.sunda.OffloadException;
import dev.sunda.internal.Native;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.loader.NativeLibrary;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The life of the CUDA driver in this process: opening cards, and the teardown. */
public final class Cuda {
    private static final String OMIT_DEVICE_INIT = "graal.ptx.omitDeviceInit";
    private static final String LIBRARY = "sunda.cuda.library";
    private static final String DESTROYED =
            "the CUDA context has been destroyed, by destroyContext or the JVM's shutdown";

    private static final Set<Integer> OPEN_CARDS = ConcurrentHashMap.newKeySet();
    private static final ShutdownHook HOOK = new ShutdownHook("PTXShutdown", Cuda::destroy);

    private static volatile boolean destroyed;

    /** Whether the user has asked that no driver be touched. A bare {@code -D} counts as true. */
    public static boolean isOmitted() {
        String value = System.getProperty(OMIT_DEVICE_INIT, "false");
        return value.isEmpty() || Boolean.parseBoolean(value.strip());
    }

    /** The card that {@code sunda.device} names, or the first. */
    public static int selectedCard() {
        return Settings.ofProcess().card();
    }

    /**
     * Loads the native library and the driver, and readies a card. The first success registers the shutdown hook.
     *
     * @return why the card cannot be used, or nothing if it can
     */
    public static Optional<String> open(int card) {
        if (!destroyed && OPEN_CARDS.contains(card)) {
            return Optional.empty();
        }
        try {
            requireDriverAllowed();
            Native.openCard(Settings.library(LIBRARY), card);
            Residency.attach();
        } catch (OffloadException absent) {
            return Optional.of(absent.getMessage());
        }
        HOOK.register();
        OPEN_CARDS.add(card);
        return Optional.empty();
    }

    /** Loads the driver and counts its cards, or throws with the reason that there are none. */
    static int countCards() {
        requireDriverAllowed();
        return Native.countCards(Settings.library(LIBRARY));
    }

    private static void requireDriverAllowed() {
        if (destroyed) {
            throw new OffloadException(DESTROYED);
        }
        if (isOmitted()) {
            throw new OffloadException(OMIT_DEVICE_INIT + " is set, so no driver is loaded");
        }
        NativeLibrary.load(true);
    }

    static int openCardCount() {
        return destroyed ? 0 : OPEN_CARDS.size();
    }

    /** Whether {@link #destroy} has been called. */
    public static boolean isDestroyed() {
        return destroyed;
    }

    /**
     * Brings resident arrays back, stops launches at their next slice, and destroys the contexts unless one is still
     * running after a second.
     */
    public static void destroy() {
        destroyed = true;
        if (NativeLibrary.isLoaded()) {
            try {
                Residency.rescue();
            } finally {
                Native.shutDownCuda();
            }
        }
    }

    private Cuda() {}
}
