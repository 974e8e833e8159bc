package dev.sunda.internal.device;

import dev.sunda.OffloadException;
import dev.sunda.internal.Native;
import dev.sunda.internal.device.Devices.Description;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.loader.NativeLibrary;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** The life of the CUDA driver in this process: opening cards, and the teardown. */
public final class Cuda extends GpuDriver {
    public static final GpuDriver DRIVER = new Cuda();

    private static final String OMIT_DEVICE_INIT = "graal.ptx.omitDeviceInit";
    private static final String LIBRARY = "sunda.cuda.library";

    private Cuda() {
        super(INDEXED | OWN_MEMORY | FUSED_REDUCTIONS, "PTXShutdown",
                "the CUDA context has been destroyed, by destroyContext or the JVM's shutdown");
    }

    /** Whether the user has asked that no driver be touched. A bare {@code -D} counts as true. */
    public static boolean isOmitted() {
        String value = System.getProperty(OMIT_DEVICE_INIT, "false");
        return value.isEmpty() || Boolean.parseBoolean(value.strip());
    }

    /** The card that {@code sunda.device} names, or the first. */
    public static int selectedCard() {
        return Settings.ofProcess().gpuIndex();
    }

    @Override
    void ready(int card) {
        requireDriverAllowed();
        Native.openCard(Settings.library(LIBRARY), card);
        Residency.attach();
    }

    /** It makes no context, which takes much of a card's memory. */
    @Override
    List<Description> describe() {
        try {
            requireDriverAllowed();
            return IntStream.range(0, Native.countCards(Settings.library(LIBRARY))).mapToObj(Cuda::describe).toList();
        } catch (OffloadException failure) {
            return List.of(Description.absent(DeviceKind.PTX, failure.getMessage()));
        }
    }

    private static Description describe(int card) {
        String id = DeviceKind.PTX + ":" + card;
        try {
            long[] figures = new long[2];
            String name = Native.describeCard(card, figures);
            return new Description(id, DeviceKind.PTX, name, (int) figures[0], figures[1], Optional.empty());
        } catch (OffloadException failure) {
            return Description.absent(id, DeviceKind.PTX, failure.getMessage());
        }
    }

    private void requireDriverAllowed() {
        requireNotShutDown();
        if (isOmitted()) {
            throw new OffloadException(OMIT_DEVICE_INIT + " is set, so no driver is loaded");
        }
        NativeLibrary.load(true);
    }

    @Override
    public int nativeId(int card) {
        return card;
    }

    /**
     * Brings resident arrays back, stops launches at their next slice, and destroys the contexts unless one is still
     * running after a second.
     */
    @Override
    void tearDown() {
        if (NativeLibrary.isLoaded()) {
            try {
                Residency.evacuate();
            } finally {
                Native.shutDownCuda();
            }
        }
    }
}
