package dev.sunda.internal.device;

import dev.sunda.internal.Native;
import dev.sunda.internal.device.Devices.Description;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.loader.NativeLibrary;
import java.util.List;

/** The life of Okra's one context in this process. */
final class Okra extends GpuDriver {
    static final GpuDriver DRIVER = new Okra();

    /** Null until the context is made. */
    private volatile String name;

    private Okra() {
        super(0, "HSAILShutdown", "the Okra context has been disposed of, by the JVM's shutdown");
    }

    @Override
    void ready(int index) {
        NativeLibrary.load(true);
        name = Native.openOkra(Settings.library("sunda.okra.library"));
    }

    @Override
    List<Description> describe() {
        return List.of(open(0)
                .map(reason -> Description.absent(DeviceKind.HSAIL, reason))
                .orElseGet(() -> Description.onJavaHeap(DeviceKind.HSAIL, name, 1)));
    }

    @Override
    public int nativeId(int index) {
        return Native.OKRA;
    }

    @Override
    void tearDown() {
        Native.shutDownOkra();
    }
}
