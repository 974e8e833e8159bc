package dev.sunda.internal.resume;

import dev.sunda.internal.Trusted;
import java.lang.invoke.MethodHandles;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Defines continuations, and keeps each for as long as its host is loaded. */
final class Continuations {
    /** The static field in which a continuation has its host. */
    private static final String ORIGIN = "origin";

    private static final ClassValue<Map<ByteBuffer, Object[]>> DEFINED = new ClassValue<>() {
        @Override
        protected Map<ByteBuffer, Object[]> computeValue(Class<?> host) {
            return new ConcurrentHashMap<>();
        }
    };

    /** Lets a continuation have its host's name. It knows only the JDK and {@link Sites}. */
    private static final class Loader extends ClassLoader {
        Loader() {
            super(null);
            Sites.class.getModule().addExports(Sites.class.getPackageName(), getUnnamedModule());
        }

        Class<?> define(byte[] file) {
            return defineClass(null, file, 0, file.length);
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            return name.equals(Sites.class.getName()) ? Sites.class : super.findClass(name);
        }
    }

    /** For the native library: the class, and a handle to its one method. */
    static Object[] define(Class<?> host, byte[] file, boolean isHidden) throws ReflectiveOperationException {
        Map<ByteBuffer, Object[]> defined = DEFINED.get(host);
        ByteBuffer key = ByteBuffer.wrap(file);
        if (!defined.containsKey(key)) {
            Class<?> made = isHidden
                    ? MethodHandles.lookup().defineHiddenClass(file, true).lookupClass()
                    : new Loader().define(file);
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
