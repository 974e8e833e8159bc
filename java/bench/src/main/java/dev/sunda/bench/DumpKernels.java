package dev.sunda.bench;

import dev.sunda.Sunda;
import java.nio.file.Path;

/** Launches a few items of each array workload, with {@code sunda.dump} set to its own folder under the argument. */
public final class DumpKernels {
    private static final int FEW_ITEMS = 64;

    public static void main(String[] args) {
        for (String name : Catalogue.overArrays()) {
            System.setProperty("sunda.dump", Path.of(args[0], name).toString());
            Sunda.forEach(FEW_ITEMS, Catalogue.create(name).body());
        }
    }

    private DumpKernels() {}
}
