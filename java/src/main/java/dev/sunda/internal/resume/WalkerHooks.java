package dev.sunda.internal.resume;

import java.lang.StackWalker.StackFrame;
import java.lang.invoke.MethodHandle;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * What {@code StackWalker}'s methods of the same names call, once {@link Walkers} has had it redefined.
 *
 * <p>This class is defined in the boot loader, where every copy of Sunda in the JVM shares it, so it may name only the
 * JDK's classes. It asks a continuation's loader for the original of a class or a frame.
 */
public final class WalkerHooks {
    private static final String LOADER = ".resume.Continuations$Loader";

    /** Gives a frame's class, whatever the walker's options. */
    private static volatile MethodHandle classOfFrame;

    public static <T> Function<Stream<StackFrame>, T> walk(Function<Stream<StackFrame>, T> function) {
        return function.compose(frames -> frames.map(WalkerHooks::original));
    }

    public static Consumer<StackFrame> forEach(Consumer<StackFrame> action) {
        Objects.requireNonNull(action);
        return frame -> action.accept(original(frame));
    }

    public static Class<?> getCallerClass(Class<?> caller) {
        return (Class<?>) original(caller, caller);
    }

    private static StackFrame original(StackFrame frame) {
        Class<?> type;
        try {
            type = (Class<?>) classOfFrame.invokeExact(frame);
        } catch (RuntimeException | Error unchecked) {
            throw unchecked;
        } catch (Throwable impossible) {
            throw new InternalError(impossible);
        }
        return (StackFrame) original(type, frame);
    }

    @SuppressWarnings("unchecked")
    private static Object original(Class<?> type, Object found) {
        ClassLoader loader = type.getClassLoader();
        return loader instanceof UnaryOperator<?> originals && loader.getClass().getName().endsWith(LOADER)
                ? ((UnaryOperator<Object>) originals).apply(found)
                : found;
    }

    private WalkerHooks() {}
}
