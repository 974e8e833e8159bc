package dev.sunda.agent;

import dev.sunda.Statistics;
import dev.sunda.Sunda;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/**
 * Code with a stream, whose outcome must be the same under the agent.
 *
 * @param isTaken whether the stream must go through Sunda, or must not, or null if it may do either
 */
record Trial(String name, Boolean isTaken, Callable<Object> code) {
    static Trial taken(String name, Callable<Object> code) {
        return new Trial(name, true, code);
    }

    static Trial leftAlone(String name, Callable<Object> code) {
        return new Trial(name, false, code);
    }

    static Trial anywhere(String name, Callable<Object> code) {
        return new Trial(name, null, code);
    }

    /** The JDK may wrap an item's exception in another of its class, so only the class counts. */
    String outcome() {
        try {
            Object value = code.call();
            String text = Arrays.deepToString(new Object[] {value});
            return value.getClass().isArray() ? "hash " + text.hashCode() : text;
        } catch (Exception thrown) {
            return thrown.getClass().getName();
        }
    }

    /** For a child JVM. It prints each outcome, and the launches that led to it. */
    static void report(List<Trial> trials) {
        String device = System.getProperty("sunda.device");
        for (Trial trial : trials) {
            Statistics before = Sunda.statistics();
            System.out.println(trial.name + "=" + trial.outcome());
            Statistics after = Sunda.statistics();
            long launches = Stream.of("cpu", "ptx", "hsail", "jvm")
                    .mapToLong(each -> after.launches(each) - before.launches(each))
                    .sum();
            boolean areAllOnDevice = launches == after.launches(device) - before.launches(device);
            System.out.println(trial.name + ".where=" + (launches == 0 ? "jdk" : areAllOnDevice ? device : "mixed"));
        }
    }
}
