package dev.sunda.internal;

import dev.sunda.internal.report.Events;
import java.lang.invoke.MethodHandles;
import java.util.function.IntConsumer;

/** The native library's entry points. Call them only once the library is loaded. */
public final class Native {
    /**
     * Positions in the result of {@link #counters}, and its length. The times of kernels and copies are those of NVIDIA
     * cards, and move only with {@code SUNDA_LOG=sunda::timing=debug}.
     */
    public static final int CPU_LAUNCHES = 0, CPU_ITEMS = 1, ITEMS_HANDED_BACK = 2, KERNELS_COMPILED = 3,
            COMPILE_NANOS = 4, PTX_LAUNCHES = 5, PTX_ITEMS = 6, HSAIL_LAUNCHES = 7, HSAIL_ITEMS = 8,
            BYTES_TO_DEVICE = 9, BYTES_TO_HOST = 10, KERNEL_NANOS = 11, COPY_NANOS = 12, TUNED_ITEMS = 13,
            VETTING_NANOS = 14, NEST_ITEMS = 15, COUNTERS = 16;

    /** Stands for the CPU device where a card is asked for. */
    public static final int NO_CARD = -1;

    /** Stands for the HSA device where a card is asked for. */
    public static final int OKRA = -2;

    /**
     * Bits of a mode. A body that the device cannot run whole throws if {@code STRICT}, and ends the call in silence
     * if {@code TENTATIVE}. If {@code OPTIONAL}, a refusal is silent and the CPU takes a GPU's place. {@code PREPARE}
     * compiles, and runs nothing.
     */
    public static final int STRICT = 1, TENTATIVE = 2, OPTIONAL = 4, PREPARE = 8;

    /** One more: the thread is virtual. A body that may block then runs no item, and gives {@link #MAY_BLOCK}. */
    public static final int VIRTUAL = 16;

    /** With {@link #PREPARE}: a body that needs the device's heap is not taken. */
    public static final int HEAPLESS = 32;

    /** These decide which kernels are right for a body, as {@code pipeline::Rules} says. */
    public static final int AUTO = 64, STREAM = 128, PORTABLE_MATH = 256;

    /** The launch may not wait for a compilation. It leaves the items to the JVM, and gives {@link #UNREADY}. */
    public static final int HURRIED = 512;

    /** With {@link #PREPARE}: a body whose kernel would have no lanes, or would not fold, is not taken. */
    public static final int ONLY_LANES = 2048, ONLY_FOLDS = 8192;

    /** The launch and its items are left out of the statistics. */
    public static final int UNCOUNTED = 16384;

    /**
     * The JVM starts no item, so the caller must find those that the device has not finished, and run them. The body
     * must be {@code Feeding}, and is told to catch up around each item that the JVM resumes.
     */
    public static final int LEAVES_ITEMS = 32768;

    /** The CPU copies objects as a GPU does, even where it could use them in place. */
    public static final int COPY_OBJECTS = 4096;

    /** What a GPU has left at its deadline goes to the CPU, and not to the JVM. */
    public static final int CPU_LEADS = 1024;

    /** Bits of the result of {@link #forEach}. */
    public static final int TAKEN = 1, GPU_FAILED = 2, MAY_BLOCK = 4, UNREADY = 8;

    /** Its bits from the first of these on are the share of the items that the device finished, out of the second. */
    public static final int SHARE_SHIFT = 8, WHOLE_SHARE = 1 << 20;

    /** With {@link #MAY_BLOCK}: the body uses memory of an arena that is confined to a thread. */
    public static final int CONFINED = 16;

    /**
     * Starts logging and sets the number of cores that the CPU device uses. Call it first.
     *
     * @param cacheFolder a private folder for machine code, of at most {@code cacheBytes}, or null
     */
    public static native void initialize(int processors, String cacheFolder, long cacheBytes);

    /** Returns a handle to an empty kernel cache, for the bodies of one class. */
    public static native long newCache();

    /** Frees a cache and its code. No launch may be using it. */
    public static native void freeCache(long cache);

    /** Whether the CPU's code that last ran for one of a cache's kernels may yet give way to faster code. */
    public static native boolean isBeingTuned(long cache);

    /** The warning of the newest of a cache's kernels that has logged one, or null. */
    public static native String lastWarning(long cache);

    /** Whether the CPU is compiling such code now, for any kernel. */
    public static native boolean isTunerCompiling();

    /**
     * Runs items {@code from} to {@code to - 1}, at least one.
     *
     * @param card an NVIDIA card that is open, {@link #OKRA} if that is, or {@link #NO_CARD}
     * @param cores the most threads that the launch may use
     * @param nanosLeft after how long the JVM gets the items that have not begun, or {@code Long.MAX_VALUE}
     * @param jobScope the handle of a {@code JobScope}
     * @param dumpDirectory where a new kernel's text is written, or null
     * @return no {@link #TAKEN}, with the reason logged and no item run, if the body does not compile
     */
    public static native int forEach(
            long cache, int card, int cores, int from, int to, IntConsumer body, int mode, long nanosLeft,
            long jobScope, String dumpDirectory);

    /** The most that a launch would copy to and from a card, or {@code Long.MAX_VALUE} if it does not compile. */
    public static native long bytesToMove(long cache, int count, IntConsumer body, int mode);

    /**
     * Compiles a body, and says what its kernel would do. The first line is why the device refuses it, or is empty.
     *
     * @param count the number of items, or 0 for as many as its longest array has elements
     */
    public static native String explain(
            long cache, int card, int count, IntConsumer body, int mode, String dumpDirectory);

    /** Sets whether the library reports to {@link Events}. */
    public static native void keepJournal(boolean isKept);

    /**
     * Shapes the kernels that are compiled from now on for another processor, so that one machine can check the code
     * that others would get.
     *
     * @param registerBits 128, 256 or 512; 0 for scalar code; -1 for this processor again
     */
    static native void imitate(int registerBits, boolean hasMaskRegisters);

    /** For tests: each CPU launch of more items than this waits for a variant that is tuned for it, and runs that. */
    static native void tuneAtOnce(int items);

    /**
     * Readies an NVIDIA card for launches, or throws an {@code OffloadException} with the reason.
     *
     * @param library the driver to load, or null for the system's; only the first call's counts
     */
    public static native void openCard(String library, int card);

    /** Stops launches on NVIDIA cards for good, and frees the contexts if they stop within a second. */
    public static native void shutDownCuda();

    /** Loads the driver as {@link #openCard} does, and counts its cards without making a context. */
    public static native int countCards(String library);

    /** Returns a card's name and stores its cores and bytes in {@code figures}, or throws if it is too old. */
    public static native String describeCard(int card, long[] figures);

    /** Names the processor, or throws an {@code OffloadException} if the CPU device could not start. */
    public static native String describeCpu();

    /**
     * Makes Okra's context and names the library, or throws an {@code OffloadException} with the reason.
     *
     * @param library the Okra to load, or null for the system's; only the first call's counts
     */
    public static native String openOkra(String library);

    /** Stops launches through Okra for good, and disposes of the context if they stop within a second. */
    public static native void shutDownOkra();

    /** Returns the library's process-wide counters. */
    public static native long[] counters();

    /** Writes one warning through the library's logger, which {@code SUNDA_LOG} filters. */
    public static native void warn(String message);

    /**
     * Redefines {@code StackWalker} to call the class named {@code hooks}, once any class of the user's mentions it.
     *
     * @param file the JDK's class file of the walker
     */
    public static native void watchForStackWalkers(Class<StackWalker> walker, byte[] file, String hooks);

    /** Reads the JDK's unrestricted lookup, which only JNI can reach. */
    static native MethodHandles.Lookup trustedLookup();

    private Native() {}
}
