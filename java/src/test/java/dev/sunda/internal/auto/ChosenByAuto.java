package dev.sunda.internal.auto;

import dev.sunda.internal.launch.Launcher;
import dev.sunda.internal.launch.Settings;
import java.util.function.IntConsumer;

/** Launches on the GPU that {@code sunda.device} names, as if {@code auto} had chosen it. */
public final class ChosenByAuto {
    public static void forEach(int count, IntConsumer body) {
        Launcher.launch(settings(), 0, count, body);
    }

    /** As a trial that may take so long. */
    public static void forEachWithin(long nanos, int count, IntConsumer body) {
        Launcher.launch(settings().within(nanos), 0, count, body);
    }

    private static Settings settings() {
        return Settings.parse("auto", "false", "", "").optional(Settings.current().kind());
    }

    private ChosenByAuto() {}
}
