package dev.sunda.internal.auto;

import dev.sunda.internal.Native;
import dev.sunda.internal.launch.Job;
import dev.sunda.internal.launch.Launcher;
import dev.sunda.internal.launch.Settings;
import java.util.function.IntConsumer;

/** Launches on the GPU that {@code sunda.device} names, as if {@code auto} had chosen it. */
public final class ChosenByAuto {
    public static void forEach(int count, IntConsumer body) {
        Launcher.launch(settings(), 0, count, body);
    }

    public static void run(Job job) {
        job.runOn(settings());
    }

    /** As a trial that may take so long. */
    public static void forEachWithin(long nanos, int count, IntConsumer body) {
        Launcher.launch(settings().within(nanos), 0, count, body);
    }

    private static Settings settings() {
        Settings named = Settings.current();
        return copyingIf((named.bits() & Native.COPY_OBJECTS) != 0, Settings.parse("auto", "false", "", ""))
                .optional(named.kind());
    }

    static Settings copyingIf(boolean copies, Settings settings) {
        int bits = settings.bits() | (copies ? Native.COPY_OBJECTS : 0);
        return new Settings(settings.kind(), settings.gpuIndex(), settings.dumpDirectory(), bits, settings.deadline());
    }

    private ChosenByAuto() {}
}
