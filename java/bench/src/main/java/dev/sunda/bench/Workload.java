package dev.sunda.bench;

import dev.sunda.bench.jobs.Engine;
import dev.sunda.bench.jobs.Job;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntConsumer;

/**
 * A job whose {@code body} runs once for each index below {@code items}.
 *
 * @param output the primitive array that the body overwrites
 * @param exact false if the body calls {@code Math.exp} or its kin, whose last place may differ
 */
record Workload(int items, IntConsumer body, Object output, boolean exact) implements Job {
    private static final double TOLERANCE = 1e-9;

    /** The values that the body holds, in the order of their first use. */
    List<Object> captured() {
        return fieldsOf(body);
    }

    static List<Object> fieldsOf(Object owner) {
        return Arrays.stream(owner.getClass().getDeclaredFields()).map(field -> {
            try {
                field.setAccessible(true);
                return field.get(owner);
            } catch (IllegalAccessException e) {
                throw new IllegalStateException(e);
            }
        }).toList();
    }

    /** Throws unless the output agrees with that of a copy that ran on the JVM. */
    void checkAgainst(Workload reference) {
        Outputs.check(reference.output, output, tolerance());
    }

    @Override
    public Object run(Engine engine) {
        engine.forEach(items, body);
        return output;
    }

    @Override
    public double tolerance() {
        return exact ? 0 : TOLERANCE;
    }
}
