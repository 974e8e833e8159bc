package dev.sunda.internal.report;

import dev.sunda.internal.Native;
import dev.sunda.internal.device.DeviceKind;
import dev.sunda.internal.loader.NativeLibrary;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;

/** Counts the work of the jvm device, and joins that with the native library's counts. */
public final class Counters {
    /** The work given to one kind of device. */
    public record Usage(long launches, long items) {}

    /** All counters. A kind of device that has no entry has done no work. */
    public record Snapshot(
            Map<DeviceKind, Usage> devices, long itemsHandedBack, long kernelsCompiled, Duration compileTime) {
        public Usage usage(DeviceKind kind) {
            return devices.getOrDefault(kind, new Usage(0, 0));
        }
    }

    /** What launches on NVIDIA cards have cost. The times move only with {@code SUNDA_LOG=sunda::timing=debug}. */
    public record CardCosts(long bytesToDevice, long bytesToHost, long kernelNanos, long copyNanos) {}

    public static final LongAdder JVM_LAUNCHES = new LongAdder();
    public static final LongAdder JVM_ITEMS = new LongAdder();

    /** Reads the counters without loading the native library. */
    public static Snapshot snapshot() {
        Map<DeviceKind, Usage> devices = new EnumMap<>(DeviceKind.class);
        devices.put(DeviceKind.JVM, new Usage(JVM_LAUNCHES.sum(), JVM_ITEMS.sum()));
        if (!NativeLibrary.isLoaded()) {
            return new Snapshot(devices, 0, 0, Duration.ZERO);
        }
        long[] counts = Native.counters();
        for (DeviceKind kind : DeviceKind.values()) {
            if (kind != DeviceKind.JVM) {
                devices.put(kind, new Usage(counts[kind.launchCounter], counts[kind.itemCounter]));
            }
        }
        return new Snapshot(
                devices,
                counts[Native.ITEMS_HANDED_BACK],
                counts[Native.KERNELS_COMPILED],
                Duration.ofNanos(counts[Native.COMPILE_NANOS]));
    }

    /** The time that all threads have spent compiling. The native library must be loaded. */
    public static long compileNanos() {
        return Native.counters()[Native.COMPILE_NANOS];
    }

    public static CardCosts cardCosts() {
        if (!NativeLibrary.isLoaded()) {
            return new CardCosts(0, 0, 0, 0);
        }
        long[] counts = Native.counters();
        return new CardCosts(
                counts[Native.BYTES_TO_DEVICE],
                counts[Native.BYTES_TO_HOST],
                counts[Native.KERNEL_NANOS],
                counts[Native.COPY_NANOS]);
    }

    private Counters() {}
}
