package dev.sunda.bench.speed;

import dev.sunda.bench.Catalogue;
import dev.sunda.bench.everyday.Everyday;
import dev.sunda.bench.jobs.Job;
import dev.sunda.bench.jobs.MoreNests;
import dev.sunda.bench.jobs.Nests;
import dev.sunda.bench.objects.ObjectJobs;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;

/** A group of jobs that has a table and a mean of its own. */
enum Suite {
    WORKLOADS("Array workloads", true),
    OTHERS("Other array jobs", false),
    NESTS("Loop nests", true),
    MORE("More loop nests", false),
    INFERENCE("Model inference", true),
    EVERYDAY("Everyday code", false),
    OBJECTS("Object jobs", false);

    final String title;
    final boolean hasPeers;

    Suite(String title, boolean hasPeers) {
        this.title = title;
        this.hasPeers = hasPeers;
    }

    /** The name in arguments, in the page's marks and in the peers' file names. */
    String id() {
        return name().toLowerCase(Locale.ROOT);
    }

    boolean needsNewerJdk() {
        return this == INFERENCE && Runtime.version().feature() < 22;
    }

    List<String> names() {
        return needsNewerJdk() ? List.of() : List.copyOf(jobs().keySet());
    }

    /** Each call gives equal inputs and an output of its own. */
    Job create(String name) {
        return jobs().get(name).get();
    }

    private Map<String, ? extends Supplier<? extends Job>> jobs() {
        return switch (this) {
            case WORKLOADS -> Catalogue.workloads();
            case OTHERS -> Catalogue.others();
            case NESTS -> Nests.all();
            case MORE -> MoreNests.all();
            case INFERENCE -> inference();
            case EVERYDAY -> Everyday.all();
            case OBJECTS -> ObjectJobs.all();
        };
    }

    @SuppressWarnings("unchecked")
    private static Map<String, Supplier<Job>> inference() {
        try {
            Class<?> suite = Class.forName("dev.sunda.bench.jobs.Inference");
            return (Map<String, Supplier<Job>>) suite.getMethod("all").invoke(null);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("java/bench/jdk22 is not compiled, or not on the class path", e);
        }
    }
}
