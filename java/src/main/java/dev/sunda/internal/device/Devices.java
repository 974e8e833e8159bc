package dev.sunda.internal.device;

import dev.sunda.OffloadException;
import dev.sunda.internal.Native;
import dev.sunda.internal.loader.NativeLibrary;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Finds out which devices there are. */
public final class Devices {
    /** What {@code dev.sunda.Device} shows. */
    public record Description(
            String id, DeviceKind kind, String name, int processors, long memoryBytes, Optional<String> absence) {}

    /** One for each kind, or for each NVIDIA card. It makes no CUDA context, which takes much of a card's memory. */
    public static List<Description> list() {
        int cores = Runtime.getRuntime().availableProcessors();
        List<Description> devices = new ArrayList<>();
        devices.add(orAbsent("cpu", DeviceKind.CPU, () -> {
            NativeLibrary.load(true);
            return onJavaHeap(DeviceKind.CPU, Native.describeCpu(), cores);
        }));
        devices.addAll(cards());
        devices.add(Okra.open()
                .map(reason -> absent("hsail", DeviceKind.HSAIL, reason))
                .orElseGet(() -> onJavaHeap(DeviceKind.HSAIL, Okra.name(), 1)));
        devices.add(onJavaHeap(DeviceKind.JVM, System.getProperty("java.vm.name") + " " + Runtime.version(), cores));
        return devices;
    }

    public static List<String> gpuArchitectures() {
        return list().stream()
                .filter(device -> device.absence.isEmpty())
                .map(Description::kind)
                .filter(kind -> kind == DeviceKind.PTX || kind == DeviceKind.HSAIL)
                .map(DeviceKind::name)
                .distinct()
                .toList();
    }

    public static int initializedGpuCount() {
        return Cuda.openCardCount() + (Okra.isOpen() ? 1 : 0);
    }

    private static List<Description> cards() {
        try {
            return IntStream.range(0, Cuda.countCards()).mapToObj(Devices::card).toList();
        } catch (OffloadException failure) {
            return List.of(absent("ptx", DeviceKind.PTX, failure.getMessage()));
        }
    }

    private static Description card(int card) {
        String id = "ptx:" + card;
        return orAbsent(id, DeviceKind.PTX, () -> {
            long[] figures = new long[2];
            String name = Native.describeCard(card, figures);
            return new Description(id, DeviceKind.PTX, name, (int) figures[0], figures[1], Optional.empty());
        });
    }

    private static Description onJavaHeap(DeviceKind kind, String name, int processors) {
        long memoryBytes = Runtime.getRuntime().maxMemory();
        return new Description(kind.toString(), kind, name, processors, memoryBytes, Optional.empty());
    }

    private static Description orAbsent(String id, DeviceKind kind, Supplier<Description> describe) {
        try {
            return describe.get();
        } catch (OffloadException failure) {
            return absent(id, kind, failure.getMessage());
        }
    }

    private static Description absent(String id, DeviceKind kind, String reason) {
        return new Description(id, kind, "", 0, 0, Optional.of(reason));
    }

    private Devices() {}
}
