package dev.sunda.internal.launch;

import dev.sunda.internal.threads.ItemLoop;
import java.util.function.IntConsumer;

/** One call of the API, which may take several launches. It gives the same result wherever it runs. */
public interface Job {
    /** A measure of its size, which is at least 1. */
    int items();

    /** The body that does most of the work. Jobs are alike if their bodies share a {@link KernelCache}. */
    IntConsumer body();

    /** The same, if that is only a sample of its class. A device may examine this one. */
    default IntConsumer realBody() {
        return body();
    }

    /** Compiles what {@link #runOn} needs, and runs nothing of the user's. Returns whether the device takes the job. */
    boolean prepare(Settings device);

    /** The device must be open. What it refuses runs on the JVM, or throws in strict mode. */
    void runOn(Settings device);

    void runOnJvm();

    /** The loop that runs its parts on the JVM, of which {@code auto} makes a copy for each body. */
    default Class<? extends ItemLoop> loop() {
        return ItemLoop.Plain.class;
    }
}
