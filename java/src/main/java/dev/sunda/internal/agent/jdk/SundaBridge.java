package dev.sunda.internal.agent.jdk;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Constructor;
import java.util.Spliterator;
import java.util.function.BiFunction;
import java.util.function.Consumer;

/**
 * Evaluates one operation in parallel, as the JDK would. This class lives in {@code java.base}, so it can name no class
 * of Sunda's and have no nested one, and it can open what the dispatcher needs to read.
 */
final class SundaBridge implements BiFunction<Object, Spliterator<?>, Object>, Consumer<AccessibleObject> {
    /** It is null if it cannot be loaded, as under a security manager. */
    private static final BiFunction<Object[], SundaBridge, Object> DISPATCHER = loadDispatcher();

    private final TerminalOp operation;

    private SundaBridge(TerminalOp operation) {
        this.operation = operation;
    }

    static Object evaluateParallel(TerminalOp operation, PipelineHelper pipeline, Spliterator<?> source) {
        if (DISPATCHER == null) {
            return operation.evaluateParallel(pipeline, source);
        }
        Object[] parts = {operation, pipeline, source};
        return DISPATCHER.apply(parts, new SundaBridge(operation));
    }

    @Override
    public Object apply(Object pipeline, Spliterator<?> source) {
        return operation.evaluateParallel((PipelineHelper) pipeline, source);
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
