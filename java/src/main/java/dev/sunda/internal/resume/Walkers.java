package dev.sunda.internal.resume;

import static java.lang.invoke.MethodType.methodType;

import dev.sunda.internal.ClassFiles;
import dev.sunda.internal.Native;
import dev.sunda.internal.Trusted;
import java.lang.StackWalker.StackFrame;
import java.lang.invoke.MethodHandle;
import java.security.ProtectionDomain;

/** Sees to it that a {@code StackWalker} finds an original method wherever the stack has a continuation. */
final class Walkers {
    private static volatile boolean isWatching;

    /** Comes before a continuation first runs any other code. Threads that race each do all of the work. */
    static void watch() throws Throwable {
        if (isWatching) {
            return;
        }
        try {
            Class<?> hooks = inBootLoader(WalkerHooks.class);
            Class<?> frame = Class.forName("java.lang.StackFrameInfo");
            MethodHandle classOfFrame = Trusted.LOOKUP.findVirtual(frame, "declaringClass", methodType(Class.class));
            Trusted.LOOKUP.findStaticSetter(hooks, "classOfFrame", MethodHandle.class)
                    .invokeExact(classOfFrame.asType(methodType(Class.class, StackFrame.class)));
            Trusted.LOOKUP.findVirtual(Module.class, "implAddReads", methodType(void.class, Module.class))
                    .invokeExact(StackWalker.class.getModule(), hooks.getModule());
            Native.watchForStackWalkers(StackWalker.class, ClassFiles.resource(StackWalker.class),
                    hooks.getName().replace('.', '/'));
        } catch (ReflectiveOperationException | RuntimeException failure) {
            Native.warn("a StackWalker may see generated classes: ".concat(failure.toString()));
        }
        isWatching = true;
    }

    private static Class<?> inBootLoader(Class<?> type) throws Throwable {
        byte[] file = ClassFiles.resource(type);
        MethodHandle define = Members.unsafe("defineClass", methodType(Class.class,
                String.class, byte[].class, int.class, int.class, ClassLoader.class, ProtectionDomain.class));
        try {
            return (Class<?>) define.invoke(type.getName(), file, 0, file.length, null, null);
        } catch (LinkageError isThereAlready) {
            return Class.forName(type.getName(), true, null);
        }
    }

    private Walkers() {}
}
