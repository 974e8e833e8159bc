package dev.sunda.internal;

import java.util.function.IntConsumer;

/** Launches on the GPU that {@code sunda.device} names, as if {@code auto} had chosen it. */
public final class ChosenByAuto {
    public static void forEach(int count, IntConsumer body) {
        Settings named = Settings.current().lenient();
        Launcher.launch(named.optional(named.device()), count, body);
    }

    private ChosenByAuto() {}
}
