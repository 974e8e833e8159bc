package dev.sunda.bench;

import dev.sunda.Sunda;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.IntConsumer;
import java.util.logging.Logger;

/** Prints how much of its speed an array kernel keeps when one item in 100,000 makes a log call. */
public final class RareLogCalls {
    private static final int ITEMS = 8_000_000, RARITY = 100_000, ROUNDS = 300;
    private static final Logger LOG = Logger.getLogger(RareLogCalls.class.getName());

    public static void main(String[] args) {
        // Records are made and then dropped, so that no terminal is timed.
        LOG.setUseParentHandlers(false);
        float[] x = new float[ITEMS], y = new float[ITEMS];
        for (int i = 0; i < ITEMS; i++) {
            x[i] = i % RARITY == RARITY / 2 ? -1 : i % 1000 / 100f;
        }
        System.out.printf("%nOne log call in %,d items; %s%n", RARITY, Machine.describe());
        System.out.printf("%-7s %-15s %8s %11s %18s%n", "kernel", "log call", "ms", "speed kept", "microseconds each");
        compare("light", i -> y[i] = light(x[i]), i -> {
            if (x[i] < 0) LOG.warning("item " + i + " is " + x[i]);
            y[i] = light(x[i]);
        }, i -> {
            y[i] = light(x[i]);
            if (x[i] < 0) LOG.warning("item " + i + " gave " + y[i]);
        });
        compare("heavy", i -> y[i] = heavy(x[i]), i -> {
            if (x[i] < 0) LOG.warning("item " + i + " is " + x[i]);
            y[i] = heavy(x[i]);
        }, i -> {
            y[i] = heavy(x[i]);
            if (x[i] < 0) LOG.warning("item " + i + " gave " + y[i]);
        });
    }

    private static float light(float v) {
        return 2.5f * v + 1;
    }

    private static float heavy(float v) {
        return (float) (Math.exp(-v) * Math.sqrt(v + 2));
    }

    /** Takes the best time of each, turn by turn. */
    private static void compare(String kernel, IntConsumer plain, IntConsumer before, IntConsumer after) {
        Map<String, IntConsumer> bodies = new LinkedHashMap<>();
        bodies.put("none", plain);
        bodies.put("before a store", before);
        bodies.put("after a store", after);
        Map<String, Long> best = new LinkedHashMap<>();
        for (int round = 0; round < ROUNDS; round++) {
            bodies.forEach((name, body) -> {
                long start = System.nanoTime();
                Sunda.forEach(ITEMS, body);
                best.merge(name, System.nanoTime() - start, Math::min);
            });
        }
        double none = best.get("none");
        best.forEach((name, nanos) -> System.out.printf("%-7s %-15s %8.2f %10.0f%% %18.1f%n",
                kernel, name, nanos / 1e6, 100 * none / nanos, (nanos - none) / 1e3 / (ITEMS / RARITY)));
    }

    private RareLogCalls() {}
}
