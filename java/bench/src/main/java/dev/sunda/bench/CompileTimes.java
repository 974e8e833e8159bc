package dev.sunda.bench;

import java.util.LinkedHashMap;
import java.util.Map;

/** Prints how long each workload takes to compile, at its first launch. */
public final class CompileTimes {
    private static final int FEW_ITEMS = 64;

    public static void main(String[] args) {
        // A process's first compilation also starts LLVM, so a trivial kernel takes that cost.
        int[] squares = new int[FEW_ITEMS];
        long start = System.nanoTime();
        Launch first = Launch.run(FEW_ITEMS, i -> squares[i] = i * i);
        double firstLaunchMillis = (System.nanoTime() - start) / 1e6;

        Map<String, Launch> launches = new LinkedHashMap<>();
        for (String name : Catalogue.names()) {
            launches.put(name, Launch.run(FEW_ITEMS, Catalogue.create(name).body()));
        }

        System.out.printf("%nTime to compile; %s%n", Machine.describe());
        System.out.printf("%-14s %-7s %8s%n", "workload", "device", "ms");
        launches.forEach((name, launch) -> System.out.printf("%-14s %-7s %8s%n",
                name, launch.device(), launch.offloaded() ? String.format("%.1f", launch.compileMillis()) : "-"));
        double[] sorted = launches.values().stream()
                .filter(Launch::offloaded)
                .mapToDouble(Launch::compileMillis)
                .sorted()
                .toArray();
        if (sorted.length > 0) {
            double median = (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
            System.out.printf("Median of the %d that compiled: %.1f ms%n", sorted.length, median);
        }
        System.out.printf("First kernel of the process: %.1f ms, in a launch of %.0f ms that also loaded the library%n",
                first.compileMillis(), firstLaunchMillis);
    }

    private CompileTimes() {}
}
