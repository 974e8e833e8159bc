package dev.sunda.internal.stream;

import java.util.List;

/**
 * The first stages of a stream, which a device runs for each element. They end in the action of a {@code forEach}, or
 * else give a term, which the JDK's sink for the next stage then takes.
 *
 * @param shape that of the source's elements
 * @param action null if it gives terms
 * @param subject the user's last function, with whose class kernels and timings are kept
 * @param isWhole whether only the terminal operation follows
 */
public record Chain(Shape shape, List<Stage> stages, Object action, Object subject, boolean isWhole) {
    /**
     * One that gives terms, or null if it would have none of the user's functions. The JDK's own at the end, such as
     * that of {@code boxed}, are left to the JDK.
     */
    public static Chain of(Shape shape, List<Stage> stages, boolean isWhole) {
        for (int size = stages.size(); size > 0; size--) {
            Stage last = stages.get(size - 1);
            if (last.function() != null && last.function().getClass().getClassLoader() != null) {
                boolean isAll = isWhole && size == stages.size();
                return new Chain(shape, stages.subList(0, size), null, last.function(), isAll);
            }
        }
        return null;
    }

    /** The stages before its action, or null if there is no action or they are not worth a launch. */
    public Chain withoutAction() {
        return action == null ? null : of(shape, stages, false);
    }

    public boolean hasAction() {
        return action != null;
    }

    Shape out() {
        return stages.isEmpty() ? shape : stages.get(stages.size() - 1).out();
    }

    int filters() {
        int count = 0;
        for (Stage stage : stages) {
            count += stage.isFilter() ? 1 : 0;
        }
        return count;
    }

    /** Whether its terms are objects other than the source's own. */
    boolean makesObjects() {
        return action == null && out() == Shape.OBJECT && filters() < stages.size();
    }

    /** All the steps of an item. */
    Step between(Source source, Step last) {
        Step steps = last;
        for (int index = stages.size() - 1; index >= 0; index--) {
            steps = stages.get(index).before(steps);
        }
        return source.before(steps);
    }
}
