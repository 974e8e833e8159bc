package dev.sunda.internal.resume;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Makes the stack traces of a resumed item those that the original methods would have given. */
final class Traces {
    private static final String INTERNAL = "dev.sunda.internal.", OWN_PACKAGE = INTERNAL + "resume.";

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
        String module = host.getModule().getName();
        edit(thrown, trace -> trace.replaceAll(frame -> frame.getModuleName() == null
                        && frame.getClassName().equals(aliasClass)
                        && frame.getMethodName().equals(alias)
                ? new StackTraceElement(
                        null, module, null, host.getName(), method, frame.getFileName(), frame.getLineNumber())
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

    /** Edits the traces of an exception, of its causes, and of those that they suppressed. */
    private static void edit(Throwable thrown, Consumer<List<StackTraceElement>> editor) {
        Set<Throwable> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        Deque<Throwable> pending = new ArrayDeque<>(List.of(thrown));
        while (!pending.isEmpty()) {
            Throwable next = pending.pop();
            if (!seen.add(next)) {
                continue;
            }
            List<StackTraceElement> before = List.of(next.getStackTrace()), after = new ArrayList<>(before);
            editor.accept(after);
            if (!after.equals(before)) {
                next.setStackTrace(after.toArray(new StackTraceElement[0]));
            }
            Collections.addAll(pending, next.getSuppressed());
            if (next.getCause() != null) {
                pending.add(next.getCause());
            }
        }
    }

    private Traces() {}
}
