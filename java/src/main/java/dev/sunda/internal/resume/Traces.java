package dev.sunda.internal.resume;

import static java.lang.invoke.MethodType.methodType;

import dev.sunda.internal.Trusted;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Makes the stack traces of a resumed item those that the original methods would have given. */
final class Traces {
    private static final String INTERNAL = "dev.sunda.internal.", OWN_PACKAGE = INTERNAL + "resume.";

    /**
     * For the native library: adds a frame that ran on the device to the trace of an exception that was made during
     * this launch, just above the launch's own frames. A trace that does not end with those is left alone: it is
     * another launch's, or the JVM has cut it short.
     */
    static void insertFrame(Throwable thrown, Class<?> type, String method, String file, int line) throws Throwable {
        StackTraceElement[] trace = traceOf(thrown), here = new Throwable().getStackTrace();
        int launchDepth = here.length - 1, at = trace.length - launchDepth;
        if (launchDepth < 1 || at < 0 || !Arrays.equals(trace, at, trace.length, here, 1, here.length)) {
            return;
        }
        StackTraceElement[] longer = Arrays.copyOf(trace, trace.length + 1);
        System.arraycopy(trace, at, longer, at + 1, launchDepth);
        longer[at] = element(type, method, file, line);
        setTrace(thrown, longer);
    }

    static StackTraceElement element(Class<?> type, String method, String file, int line) {
        return new StackTraceElement(null, type.getModule().getName(), null, type.getName(), method, file, line);
    }

    /** Removes this package's frames, and those of the JDK that lead to them or from them. */
    static <T extends Throwable> T withoutLinking(T thrown) {
        edit(thrown, trace -> {
            for (int start = 0; start < trace.size(); start++) {
                int end = start;
                while (end < trace.size() && mayBeLinking(trace.get(end).getClassName())) {
                    end++;
                }
                List<StackTraceElement> run = trace.subList(start, end);
                if (run.stream().anyMatch(frame -> frame.getClassName().startsWith(OWN_PACKAGE))) {
                    run.clear();
                }
            }
        });
        return thrown;
    }

    /** A handle that takes each exception that leaves a continuation. */
    static MethodHandle mender(Class<?> continuation, String alias, Class<?> host, String method)
            throws ReflectiveOperationException {
        MethodHandles.Lookup own = MethodHandles.lookup();
        if (host.getName().startsWith(INTERNAL)) {
            return own.findStatic(Traces.class, "hideStandIns", methodType(void.class, Throwable.class));
        }
        if (continuation.isHidden() || (alias.equals(method) && !host.getModule().isNamed())) {
            return MethodHandles.empty(methodType(void.class, Object.class));
        }
        MethodHandle rename = own.findStatic(Traces.class, "rename",
                methodType(void.class, String.class, String.class, Class.class, String.class, Throwable.class));
        return MethodHandles.insertArguments(rename, 0, continuation.getName(), alias, host, method);
    }

    private static void rename(String aliasClass, String alias, Class<?> host, String method, Throwable thrown) {
        edit(thrown, trace -> trace.replaceAll(frame -> frame.getModuleName() == null
                        && frame.getClassName().equals(aliasClass)
                        && frame.getMethodName().equals(alias)
                ? element(host, method, frame.getFileName(), frame.getLineNumber())
                : frame));
    }

    /** The classes that stand in for the JDK's are in the packages beneath Sunda's internal one. */
    private static void hideStandIns(Throwable thrown) {
        edit(thrown, trace -> trace.removeIf(frame ->
                frame.getClassName().startsWith(INTERNAL) && frame.getClassName().indexOf('.', INTERNAL.length()) > 0));
    }

    private static boolean mayBeLinking(String className) {
        return className.startsWith(OWN_PACKAGE)
                || className.startsWith("java.lang.invoke.")
                || className.equals("jdk.internal.misc.Unsafe")
                || className.equals("java.lang.Class");
    }

    /**
     * Edits the traces of an exception, of its causes, and of those that they suppressed. It calls no method that the
     * user has overridden. Where there is no stack or memory for it, the traces stay as they are.
     */
    private static void edit(Throwable thrown, Consumer<List<StackTraceElement>> editor) {
        try {
            Set<Throwable> seen = Collections.newSetFromMap(new IdentityHashMap<>());
            Deque<Throwable> pending = new ArrayDeque<>(List.of(thrown));
            while (!pending.isEmpty()) {
                Throwable next = pending.pop();
                if (!seen.add(next)) {
                    continue;
                }
                List<StackTraceElement> before = List.of(traceOf(next)), after = new ArrayList<>(before);
                editor.accept(after);
                if (!after.equals(before)) {
                    setTrace(next, after.toArray(new StackTraceElement[0]));
                }
                Collections.addAll(pending, next.getSuppressed());
                // Some of the JDK's own keep their cause in another field.
                boolean isJdks = next.getClass().getModule() == Object.class.getModule();
                Throwable cause = isJdks ? next.getCause() : causeOf(next);
                if (cause != null) {
                    pending.add(cause);
                }
            }
        } catch (Throwable exhausted) {
            // The exception matters more than its trace.
        }
    }

    private static StackTraceElement[] traceOf(Throwable thrown) throws Throwable {
        return (StackTraceElement[]) own("getStackTrace", methodType(StackTraceElement[].class)).invokeExact(thrown);
    }

    private static void setTrace(Throwable thrown, StackTraceElement[] trace) throws Throwable {
        own("setStackTrace", methodType(void.class, StackTraceElement[].class)).invokeExact(thrown, trace);
    }

    private static Throwable causeOf(Throwable thrown) throws Throwable {
        return (Throwable) own("getCause", methodType(Throwable.class)).invokeExact(thrown);
    }

    /**
     * A method of {@code Throwable} itself, whatever overrides it. It is no constant, since a static initialiser that
     * ran out of stack would leave this class broken for good.
     */
    private static MethodHandle own(String name, MethodType type) throws ReflectiveOperationException {
        return Trusted.LOOKUP.findSpecial(Throwable.class, name, type, Throwable.class);
    }

    private Traces() {}
}
