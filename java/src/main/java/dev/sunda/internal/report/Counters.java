package dev.sunda.internal.report;

import dev.sunda.internal.Native;
import dev.sunda.internal.loader.NativeLibrary;
import java.util.Arrays;
import java.util.concurrent.atomic.LongAdder;

/** Counts the work of the jvm device, and joins that with the native library's counts. */
public final class Counters {
    /** Positions in a {@link #snapshot}, after those that {@link Native} names. */
    public static final int OF_JVM_LAUNCHES = Native.COUNTERS, OF_JVM_ITEMS = OF_JVM_LAUNCHES + 1;

    public static final LongAdder JVM_LAUNCHES = new LongAdder();
    public static final LongAdder JVM_ITEMS = new LongAdder();

    /** Reads the counters without loading the native library. */
    public static long[] snapshot() {
        long[] counts = Arrays.copyOf(NativeLibrary.isLoaded() ? Native.counters() : new long[0], OF_JVM_ITEMS + 1);
        counts[OF_JVM_LAUNCHES] = JVM_LAUNCHES.sum();
        counts[OF_JVM_ITEMS] = JVM_ITEMS.sum();
        return counts;
    }

    /** The time that all threads have spent compiling. The native library must be loaded. */
    public static long compileNanos() {
        return Native.counters()[Native.COMPILE_NANOS];
    }

    private Counters() {}
}
