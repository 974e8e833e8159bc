package dev.sunda.internal.device;

import dev.sunda.OffloadException;
import dev.sunda.internal.Native;
import dev.sunda.internal.loader.NativeLibrary;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds out which devices there are. */
public final class Devices {
    /** What {@code dev.sunda.Device} shows. */
    public record Description(
            String id, DeviceKind kind, String name, int processors, long memoryBytes, Optional<String> absence) {
        static Description onJavaHeap(DeviceKind kind, String name, int processors) {
            long memoryBytes = Runtime.getRuntime().maxMemory();
            return new Description(kind.toString(), kind, name, processors, memoryBytes, Optional.empty());
        }

        static Description absent(DeviceKind kind, String reason) {
            return absent(kind.toString(), kind, reason);
        }

        static Description absent(String id, DeviceKind kind, String reason) {
            return new Description(id, kind, "", 0, 0, Optional.of(reason));
        }
    }

    /** The CPU, each GPU, and the JVM. */
    public static List<Description> list() {
        int cores = Runtime.getRuntime().availableProcessors();
        List<Description> devices = new ArrayList<>();
        try {
            NativeLibrary.load(true);
            devices.add(Description.onJavaHeap(DeviceKind.CPU, Native.describeCpu(), cores));
        } catch (OffloadException failure) {
            devices.add(Description.absent(DeviceKind.CPU, failure.getMessage()));
        }
        drivers().forEach(driver -> devices.addAll(driver.describe()));
        String jvm = System.getProperty("java.vm.name") + " " + Runtime.version();
        devices.add(Description.onJavaHeap(DeviceKind.JVM, jvm, cores));
        return devices;
    }

    public static List<String> gpuArchitectures() {
        return list().stream()
                .filter(device -> device.absence.isEmpty() && device.kind.isGpu())
                .map(device -> device.kind.name())
                .distinct()
                .toList();
    }

    public static int initializedGpuCount() {
        return drivers().mapToInt(GpuDriver::openCount).sum();
    }

    private static Stream<GpuDriver> drivers() {
        return Stream.of(DeviceKind.values()).filter(DeviceKind::isGpu).map(DeviceKind::driver);
    }

    /** Whether some GPU of this kind could be used. It may load the driver, and opens no GPU. */
    public static boolean isPresent(DeviceKind gpu) {
        return gpu.driver().describe().stream().anyMatch(each -> each.absence().isEmpty());
    }

    private Devices() {}
}
