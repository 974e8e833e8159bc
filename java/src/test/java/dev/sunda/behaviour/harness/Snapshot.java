package dev.sunda.behaviour.harness;

import java.util.List;
import java.util.function.Supplier;

/** An output that is computed as soon as its run ends: from statics, say, which the next run will overwrite. */
public final class Snapshot {
    private final Supplier<Object> source;
    private Object value;

    private Snapshot(Supplier<Object> source) {
        this.source = source;
    }

    public static Snapshot of(Supplier<Object> source) {
        return new Snapshot(source);
    }

    static void takeAll(List<Object> outputs) {
        for (Object output : outputs) {
            if (output instanceof Snapshot snapshot) snapshot.value = snapshot.source.get();
        }
    }

    static Object valueOf(Object output) {
        return output instanceof Snapshot snapshot ? snapshot.value : output;
    }
}
