package dev.sunda.bench;

import dev.sunda.Sunda;
import dev.sunda.bench.targets.ProductTarget;
import java.nio.file.Path;
import java.util.Map;

/** Compiles each workload and two products at full size, each with a folder for its dump under the argument. */
public final class DumpKernels {
    public static void main(String[] args) {
        for (String name : Catalogue.names()) {
            System.setProperty("sunda.dump", Path.of(args[0], name).toString());
            Workload workload = Catalogue.create(name);
            Sunda.explain(workload.items(), workload.body());
        }
        int n = ProductTarget.SIDE;
        float[] a = new float[n * n], b = new float[n * n], c = new float[n * n];
        Map.of("fused", ProductTarget.fused(a, b, c, n), "unfused", ProductTarget.unfused(a, b, c, n))
                .forEach((name, body) -> {
                    System.setProperty("sunda.dump", Path.of(args[0], name).toString());
                    Sunda.explain(n, n, body);
                });
    }

    private DumpKernels() {}
}
