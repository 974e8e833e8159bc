package dev.sunda.internal;

import java.util.function.IntConsumer;

/** Launches on the GPU that {@code sunda.device} names, as if {@code auto} had chosen it. */
public final class ChosenByAuto {
    public static void forEach(int count, IntConsumer body) {
        Launcher.launch(Settings.parse("auto", "false", "", "").optional(Settings.current().device()), count, body);
    }

    private ChosenByAuto() {}
}
