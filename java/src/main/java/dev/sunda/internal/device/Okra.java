package dev.sunda.internal.device;

import dev.sunda.OffloadException;
import dev.sunda.internal.Native;
import dev.sunda.internal.device.Devices.Description;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.loader.NativeLibrary;
import java.util.List;
import java.util.Optional;

/** The life of Okra's one context in this process. */
final class Okra implements GpuDriver {
    static final GpuDriver DRIVER = new Okra();

    private static final String DISPOSED = "the Okra context has been disposed of, by the JVM's shutdown";
    private static final ShutdownHook HOOK = new ShutdownHook("HSAILShutdown", Okra::dispose);

    /** Null until the context is made. */
    private static volatile String name;
    private static volatile boolean disposed;

    /** The first success registers the shutdown hook. */
    @Override
    public Optional<String> open(int index) {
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

    @Override
    public List<Description> describe() {
        return List.of(open(0)
                .map(reason -> Description.absent(DeviceKind.HSAIL, reason))
                .orElseGet(() -> Description.onJavaHeap(DeviceKind.HSAIL, name, 1)));
    }

    @Override
    public int openCount() {
        return name != null && !disposed ? 1 : 0;
    }

    @Override
    public boolean isShutDown() {
        return disposed;
    }

    @Override
    public int nativeId(int index) {
        return Native.OKRA;
    }

    @Override
    public boolean isIndexed() {
        return false;
    }

    @Override
    public boolean hasOwnMemory() {
        return false;
    }

    @Override
    public boolean fusesReductions() {
        return false;
    }

    private static void dispose() {
        disposed = true;
        Native.shutDownOkra();
    }

    private Okra() {}
}
