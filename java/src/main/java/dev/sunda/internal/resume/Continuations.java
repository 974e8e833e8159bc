package dev.sunda.internal.resume;

import dev.sunda.internal.Trusted;
import java.lang.invoke.MethodHandles;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;

/** Defines continuations, and keeps each for as long as its host is loaded. */
final class Continuations {
    /** The static field in which a continuation has its host. */
    private static final String ORIGIN = "origin";

    private static final ClassValue<Map<List<?>, Object[]>> DEFINED = new ClassValue<>() {
        @Override
        protected Map<List<?>, Object[]> computeValue(Class<?> host) {
            return new ConcurrentHashMap<>();
        }
    };

    /**
     * Lets a continuation have its host's name. It knows only the JDK and {@link Sites}. {@link WalkerHooks} knows it
     * by its name.
     */
    private static final class Loader extends ClassLoader implements UnaryOperator<Object> {
        private final Original original;

        Loader(Original original) {
            super(null);
            this.original = original;
            Sites.class.getModule().addExports(Sites.class.getPackageName(), getUnnamedModule());
        }

        Class<?> define(byte[] file) {
            return defineClass(null, file, 0, file.length, original.host().getProtectionDomain());
        }

        /** The original of the continuation's class, or of one of its frames. */
        @Override
        public Object apply(Object found) {
            return found instanceof StackWalker.StackFrame frame ? original.frameFor(frame) : original.host();
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            return name.equals(Sites.class.getName()) ? Sites.class : super.findClass(name);
        }
    }

    /** For the native library: the class, and a handle to its one method. The rest is as for {@link Original}. */
    static Object[] define(byte[] file, boolean isHidden, Class<?> host, String name, String descriptor, int[] offsets)
            throws ReflectiveOperationException {
        Map<List<?>, Object[]> defined = DEFINED.get(host);
        List<?> key = List.of(ByteBuffer.wrap(file), name, descriptor, IntBuffer.wrap(offsets));
        if (!defined.containsKey(key)) {
            Class<?> made = isHidden
                    ? MethodHandles.lookup().defineHiddenClass(file, true).lookupClass()
                    : new Loader(new Original(host, name, descriptor, offsets)).define(file);
            made.getField(ORIGIN).set(null, host);
            defined.putIfAbsent(key, new Object[] {made, Trusted.LOOKUP.unreflect(made.getDeclaredMethods()[0])});
        }
        return defined.get(key);
    }

    static Class<?> hostOf(Class<?> continuation) throws ReflectiveOperationException {
        return (Class<?>) continuation.getField(ORIGIN).get(null);
    }

    private Continuations() {}
}
