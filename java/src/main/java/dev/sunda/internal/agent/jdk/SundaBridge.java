package dev.sunda.internal.agent.jdk;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Constructor;
import java.util.Spliterator;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;

/**
 * Evaluates one stream in parallel, as the JDK would, over any source. This class lives in {@code java.base}, so it can
 * name no class of Sunda's and have no nested one, and it can open what the dispatcher needs to read.
 */
final class SundaBridge implements Function<Spliterator<?>, Object>, Consumer<AccessibleObject> {
    /** It is null if it cannot be loaded, as under a security manager. */
    private static final BiFunction<Object[], SundaBridge, Object> DISPATCHER = loadDispatcher();

    private final PipelineHelper last;

    /** If it is null, the elements are gathered into a node, for which the other three are. */
    private TerminalOp operation;
    private AbstractPipeline gatherer;
    private boolean flatten;
    private IntFunction<?> generator;

    private SundaBridge(PipelineHelper last) {
        this.last = last;
    }

    static Object evaluateParallel(TerminalOp operation, PipelineHelper last, Spliterator<?> source) {
        SundaBridge bridge = new SundaBridge(last);
        bridge.operation = operation;
        return bridge.dispatch(source);
    }

    static Node evaluateToNode(
            AbstractPipeline gatherer, PipelineHelper last, Spliterator<?> source, boolean flatten,
            IntFunction<?> generator) {
        SundaBridge bridge = new SundaBridge(last);
        bridge.gatherer = gatherer;
        bridge.flatten = flatten;
        bridge.generator = generator;
        return (Node) bridge.dispatch(source);
    }

    private Object dispatch(Spliterator<?> source) {
        return DISPATCHER == null
                ? apply(source)
                : DISPATCHER.apply(new Object[] {operation, last, source, mayStopEarly()}, this);
    }

    private boolean mayStopEarly() {
        try {
            return StreamOpFlag.SHORT_CIRCUIT.isKnown(last.getStreamAndOpFlags());
        } catch (IncompatibleClassChangeError | NoClassDefFoundError unknownJdk) {
            return true;
        }
    }

    @Override
    public Object apply(Spliterator<?> source) {
        return operation != null
                ? operation.evaluateParallel(last, source)
                : gatherer.evaluateToNode(last, source, flatten, generator);
    }

    @Override
    public void accept(AccessibleObject member) {
        member.setAccessible(true);
    }

    @SuppressWarnings("unchecked")
    private static BiFunction<Object[], SundaBridge, Object> loadDispatcher() {
        try {
            Class<?> type = ClassLoader.getSystemClassLoader().loadClass("dev.sunda.internal.agent.Dispatcher");
            Constructor<?> constructor = type.getDeclaredConstructor(Consumer.class);
            constructor.setAccessible(true);
            Object dispatcher = constructor.newInstance(new SundaBridge(null));
            return (BiFunction<Object[], SundaBridge, Object>) dispatcher;
        } catch (ReflectiveOperationException | RuntimeException | Error cause) {
            // A failure here would otherwise be thrown by every parallel stream.
            System.err.println("sunda: the agent does nothing, because of ".concat(cause.toString()));
            return null;
        }
    }
}
