package dev.sunda.bench;

import dev.sunda.bench.jobs.Job;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** The twelve workloads and the ten other jobs, by name. */
public final class Catalogue {
    private static final Map<String, Supplier<Workload>> FACTORIES = new LinkedHashMap<>();
    private static final Map<String, Supplier<Workload>> OTHERS = new LinkedHashMap<>();

    static {
        FACTORIES.put("saxpy", ArrayWorkloads::saxpy);
        FACTORIES.put("mandelbrot", ArrayWorkloads::mandelbrot);
        FACTORIES.put("blackScholes", ArrayWorkloads::blackScholes);
        FACTORIES.put("nbody", ArrayWorkloads::nbody);
        FACTORIES.put("matmul", ArrayWorkloads::matmul);
        FACTORIES.put("convolve", ArrayWorkloads::convolve);
        FACTORIES.put("monteCarlo", ObjectWorkloads::monteCarlo);
        FACTORIES.put("kmeans", ArrayWorkloads::kmeans);
        FACTORIES.put("haversine", ArrayWorkloads::haversine);
        FACTORIES.put("hashMix", ArrayWorkloads::hashMix);
        FACTORIES.put("spmv", ArrayWorkloads::spmv);
        FACTORIES.put("raytrace", ObjectWorkloads::raytrace);

        OTHERS.put("fir", OtherWorkloads::fir);
        OTHERS.put("binarySearch", OtherWorkloads::binarySearch);
        OTHERS.put("pointInPolygon", OtherWorkloads::pointInPolygon);
        OTHERS.put("editDistance", OtherWorkloads::editDistance);
        OTHERS.put("prefixMatch", OtherWorkloads::prefixMatch);
        OTHERS.put("collatz", OtherWorkloads::collatz);
        OTHERS.put("modPow", OtherWorkloads::modPow);
        OTHERS.put("diffuse", OtherWorkloads::diffuse);
        OTHERS.put("denseLayer", OtherWorkloads::denseLayer);
        OTHERS.put("softmax", OtherWorkloads::softmax);
    }

    static List<String> names() {
        return List.copyOf(FACTORIES.keySet());
    }

    public static Map<String, Supplier<? extends Job>> workloads() {
        return Collections.unmodifiableMap(FACTORIES);
    }

    public static Map<String, Supplier<? extends Job>> others() {
        return Collections.unmodifiableMap(OTHERS);
    }

    /** Each call gives equal inputs and an output of its own. */
    static Workload create(String name) {
        return FACTORIES.get(name).get();
    }

    private Catalogue() {}
}
