package dev.sunda.internal.auto;

import dev.sunda.internal.Native;
import dev.sunda.internal.Trusted;
import java.lang.invoke.MethodType;
import java.util.stream.Stream;

/**
 * Tells whether a debugger may be attached. Breakpoints in a kernel never fire, and reading a class's file clears those
 * in the class, so {@code auto} then compiles nothing. Use this only once the native library is loaded.
 */
public final class Debugger {
    public static final String REASON = "a debugger is attached, and its breakpoints would not fire on a device";
    public static final boolean IS_ATTACHED = hasAgent();

    static {
        if (IS_ATTACHED) {
            Native.warn("lambdas run on the JVM, because " + REASON + "; name a device to compile them all the same");
        }
    }

    /** The JVM's own list has the options from the environment and from files too. */
    private static boolean hasAgent() {
        try {
            Class<?> vm = Class.forName("jdk.internal.misc.VM");
            var options = Trusted.LOOKUP.findStatic(vm, "getRuntimeArguments", MethodType.methodType(String[].class));
            return Stream.of((String[]) options.invokeExact()).anyMatch(Debugger::loadsAgent);
        } catch (Throwable unknownJdk) {
            return false;
        }
    }

    private static boolean loadsAgent(String option) {
        return option.startsWith("-agentlib:jdwp") || option.startsWith("-Xrunjdwp")
                || option.startsWith("-agentpath:") && option.split("=")[0].contains(System.mapLibraryName("jdwp"));
    }

    private Debugger() {}
}
