package dev.sunda.bench;

import dev.sunda.Statistics;
import dev.sunda.Sunda;
import java.time.Duration;
import java.util.Comparator;
import java.util.function.IntConsumer;
import java.util.stream.Stream;

/** What the statistics say of one launch. The device is the one that was given most items. */
record Launch(String device, Duration compileTime) {
    static Launch run(int items, IntConsumer body) {
        Statistics before = Sunda.statistics();
        Sunda.forEach(items, body);
        Statistics after = Sunda.statistics();
        String device = Stream.of("jvm", "cpu", "ptx", "hsail")
                .max(Comparator.comparingLong(kind -> after.items(kind) - before.items(kind)))
                .orElseThrow();
        return new Launch(device, after.compileTime().minus(before.compileTime()));
    }

    boolean offloaded() {
        return !device.equals("jvm");
    }

    double compileMillis() {
        return compileTime.toNanos() / 1e6;
    }
}
