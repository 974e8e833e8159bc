package dev.sunda.internal.agent;

import static dev.sunda.internal.agent.Sample.FUNCTION;

import dev.sunda.internal.agent.Probe.Part;
import dev.sunda.internal.stream.Shape;
import dev.sunda.internal.stream.Stage;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Reads a stream's stages. Each is known by the method of the API in which its class is written. */
final class Stages {
    /** Longer chains are past the compiler's depth of calls. */
    private static final int MAX_STAGES = 16;

    private static final Set<String> MAPS = Set.of("map", "mapToInt", "mapToLong", "mapToDouble", "mapToObj");
    private static final Set<String> WIDENINGS = Set.of("asLongStream", "asDoubleStream");

    /** It changes a flag, and has no sink. */
    private static final String UNORDERED = "unordered";

    /**
     * The stages that a device can run, which are the first ones.
     *
     * @param shape that of the source's elements
     * @param obstacle the name of the stage that follows them, or null if they are all
     */
    record Prefix(Shape shape, List<Stage> stages, String obstacle) {}

    /** @param function null if it has none */
    private record Kind(String name, Part function) {}

    private final Probe probe;
    private final Part previous;

    /** How many stages the JDK has yet to apply. Those before a stage such as {@code sorted} are in the source. */
    private final Part depth;

    private final ClassValue<Kind> kinds = new ClassValue<>() {
        @Override
        protected Kind computeValue(Class<?> type) {
            Method method = type.getEnclosingMethod();
            Part function = probe.declaredBy(type, field -> field.getPackageName().equals("java.util.function"));
            return new Kind(method == null ? type.getSimpleName() : method.getName(), function);
        }
    };

    /** By the class of a sink. */
    private final ClassValue<Part> downstreams = new ClassValue<>() {
        @Override
        protected Part computeValue(Class<?> type) {
            return probe.declaredBy(type.getSuperclass(), Consumer.class::isAssignableFrom);
        }
    };

    Stages(Probe probe) {
        this.probe = probe;
        IntStream second = IntStream.empty().map(FUNCTION).map(FUNCTION), third = second.map(FUNCTION);
        previous = probe.inheriting(third, second);
        depth = probe.inheriting(third, 3);
        Probe.require(prefixOf(third).stages.size() == 3, "a map is made in another way");
    }

    Prefix prefixOf(Object lastStage) {
        Object[] all = new Object[(Integer) depth.of(lastStage) + 1];
        all[all.length - 1] = lastStage;
        for (int index = all.length - 1; index > 0; index--) {
            all[index - 1] = previous.of(all[index]);
        }
        List<Stage> stages = new ArrayList<>();
        for (int index = 1; index < all.length; index++) {
            Kind kind = kinds.get(all[index].getClass());
            boolean isFilter = kind.name.equals("filter");
            boolean isKnown =
                    kind.function == null ? WIDENINGS.contains(kind.name) : isFilter || MAPS.contains(kind.name);
            if (isKnown && stages.size() < MAX_STAGES) {
                Object function = kind.function == null ? null : kind.function.of(all[index]);
                stages.add(new Stage(Shape.of(all[index - 1]), Shape.of(all[index]), function, isFilter));
            } else if (!kind.name.equals(UNORDERED)) {
                return new Prefix(Shape.of(all[0]), stages, kind.name);
            }
        }
        return new Prefix(Shape.of(all[0]), stages, null);
    }

    /** The sink to which that of a {@link Stage} passes its elements, or null if this JDK has none. */
    Object downstreamOf(Object sink) {
        Part downstream = downstreams.get(sink.getClass());
        return downstream == null ? null : downstream.of(sink);
    }
}
