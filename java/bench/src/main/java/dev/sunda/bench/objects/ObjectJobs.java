package dev.sunda.bench.objects;

import dev.sunda.bench.jobs.Job;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;

/** Jobs over records, lists and maps, written as for a parallel stream and never edited to suit the compiler. */
public final class ObjectJobs {
    public static Map<String, Supplier<Job>> all() {
        Map<String, Supplier<Job>> jobs = new LinkedHashMap<>();
        jobs.put("portfolio", Portfolio::new);
        jobs.put("mapMatching", MapMatching::new);
        jobs.put("naiveBayes", NaiveBayes::new);
        jobs.put("routes", Routes::new);
        jobs.put("skinning", Skinning::new);
        return jobs;
    }

    private ObjectJobs() {}
}
