package example;

import dev.sunda.Sunda;
import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.resource.ResourceInformation;
import org.apache.spark.resource.ResourceProfileBuilder;
import org.apache.spark.resource.TaskResourceRequests;

/**
 * Runs the example's tasks on two executors, each with four cores and two simulated cards, in strict mode and with the
 * timing log on.
 */
public final class ClusterChecks {
    private static final int TASKS = 4;
    private static final Pattern CARD_LAUNCH = Pattern.compile("launch on ptx:(\\d+):.* bytes_to_host=(\\d+)");

    /** The processor time that idle helper threads may be charged for starting. */
    private static final int IDLE_MILLIS = 10;

    /** A task's result, and what it saw of its executor once it had that. */
    private record Outcome(
            int[] labels, String executor, List<String> cards, long cpuItems, long helperMillis, File log)
            implements Serializable {}

    public static void main(String[] args) throws IOException {
        try (JavaSparkContext spark = new JavaSparkContext(new SparkConf().setAppName("Checks"))) {
            tasksKeepToTheirCores(spark);
            tasksLaunchOnTheirOwnCards(spark);
        }
    }

    /** Sunda's helper threads are idle while tasks have one core, and work when tasks have more. */
    private static void tasksKeepToTheirCores(JavaSparkContext spark) {
        List<Outcome> narrow = run(spark, new TaskResourceRequests().cpus(1), 100_000, 2000);
        Map<String, Long> items = new HashMap<>();
        for (Outcome task : narrow) {
            items.merge(task.executor(), task.cpuItems(), Math::max);
            checkEqual(true, task.helperMillis() <= IDLE_MILLIS, "helpers idle, at " + task.helperMillis() + " ms");
        }
        checkEqual(2, items.size(), "executors");
        checkEqual(narrow.stream().mapToLong(task -> task.labels().length).sum(),
                items.values().stream().mapToLong(Long::longValue).sum(), "items compiled for the CPU");

        for (Outcome task : run(spark, new TaskResourceRequests().cpus(4), 200_000, 2000)) {
            checkEqual(true, task.helperMillis() > IDLE_MILLIS, "helpers at work, at " + task.helperMillis() + " ms");
        }
    }

    /** No two tasks have results of one size, so the bytes that a launch brings back tell whose it was. */
    private static void tasksLaunchOnTheirOwnCards(JavaSparkContext spark) throws IOException {
        List<Outcome> tasks = run(spark, new TaskResourceRequests().cpus(1).resource("gpu", 1), 1000, 10);
        checkEqual((long) TASKS, tasks.stream().map(task -> task.executor() + task.cards()).distinct().count(),
                "cards that Spark assigned");
        for (Outcome task : tasks) {
            String log = Files.readString(task.log().toPath());
            List<String> cards = CARD_LAUNCH.matcher(log).results()
                    .filter(launch -> Long.parseLong(launch.group(2)) / 1000 == task.labels().length * 4L / 1000)
                    .map(launch -> launch.group(1))
                    .toList();
            checkEqual(task.cards(), cards, "the cards that a task launched on, in " + log);
            checkEqual(false, log.contains("CUDA simulator:"), "misuse of the driver, in " + log);
        }
    }

    /** Runs a stage whose task k labels (k + 1) * step points, and compares it with the same stage without Sunda. */
    private static List<Outcome> run(JavaSparkContext spark, TaskResourceRequests needs, int step, int centreCount) {
        float[] centres = NearestCentres.randomPoints(-1, centreCount);
        JavaRDD<float[]> blocks = spark.parallelize(IntStream.range(0, TASKS).boxed().toList(), TASKS)
                .map(task -> NearestCentres.randomPoints(task, (task + 1) * step));
        List<Outcome> outcomes = blocks.map(points -> observe(NearestCentres.label(points, centres)))
                .withResources(new ResourceProfileBuilder().require(needs).build())
                .collect();
        List<int[]> expected = blocks.map(points -> WithoutSunda.label(points, centres)).collect();
        for (int task = 0; task < TASKS; task++) {
            checkEqual(-1, Arrays.mismatch(expected.get(task), outcomes.get(task).labels()), "the first wrong label");
        }
        return outcomes;
    }

    private static Outcome observe(int[] labels) throws IOException {
        ResourceInformation gpu = TaskContext.get().resourcesJMap().get("gpu");
        return new Outcome(labels, SparkEnv.get().executorId(), gpu == null ? List.of() : List.of(gpu.addresses()),
                Sunda.statistics().items("cpu"), helperMillis(), new File("stderr").getAbsoluteFile());
    }

    /** The processor time that the kernel has charged to the CPU device's own threads. */
    private static long helperMillis() throws IOException {
        long nanos = 0;
        for (File thread : new File("/proc/self/task").listFiles()) {
            try {
                if (Files.readString(thread.toPath().resolve("comm")).startsWith("sunda-worker")) {
                    nanos += Long.parseLong(Files.readString(thread.toPath().resolve("schedstat")).split(" ")[0]);
                }
            } catch (IOException threadHasEnded) {
                // Helpers never end, and the test fails if none is ever seen at work.
            }
        }
        return nanos / 1_000_000;
    }

    private static void checkEqual(Object expected, Object actual, String what) {
        if (!expected.equals(actual)) {
            throw new AssertionError("expected " + expected + " but found " + actual + ": " + what);
        }
    }

    private ClusterChecks() {}
}
