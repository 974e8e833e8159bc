package dev.sunda.bench;

import dev.sunda.Sunda;
import java.nio.file.Path;

/** Compiles each workload for its full size, with {@code sunda.dump} set to its own folder under the argument. */
public final class DumpKernels {
    public static void main(String[] args) {
        for (String name : Catalogue.names()) {
            System.setProperty("sunda.dump", Path.of(args[0], name).toString());
            Workload workload = Catalogue.create(name);
            Sunda.explain(workload.items(), workload.body());
        }
    }

    private DumpKernels() {}
}
