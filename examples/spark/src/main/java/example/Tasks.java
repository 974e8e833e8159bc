package example;

import dev.sunda.Placement;
import dev.sunda.Sunda;
import org.apache.spark.TaskContext;
import org.apache.spark.resource.ResourceInformation;

/** Keeps Sunda to what Spark has given a task. */
final class Tasks {
    /** Until it is closed, this thread's launches use the task's card, or without one, its share of the cores. */
    @SuppressWarnings("deprecation") // Spark 4.3 prefers cpuAmount(), a fraction, which cpus() rounds up.
    static Placement place() {
        TaskContext task = TaskContext.get();
        ResourceInformation gpu = task.resourcesJMap().get("gpu");
        // Not "auto", which may take a card that is another task's.
        String device = gpu == null || gpu.addresses().length == 0 ? "cpu" : "ptx:" + gpu.addresses()[0];
        return Sunda.placeOn(device, task.cpus());
    }

    private Tasks() {}
}
