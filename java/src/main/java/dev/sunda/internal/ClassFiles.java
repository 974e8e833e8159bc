package dev.sunda.internal;

import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.atomic.AtomicReference;

/** Class files for the native library, which finds these methods by name and descriptor. Each gives null for none. */
public final class ClassFiles {
    private record Version(int redefinitions, byte[] file) {}

    private static final ClassValue<AtomicReference<Version>> KEPT = new ClassValue<>() {
        @Override
        protected AtomicReference<Version> computeValue(Class<?> type) {
            return new AtomicReference<>();
        }
    };

    /** The file that the class's loader offers, which need not be the one that it defined the class from. */
    public static byte[] resource(Class<?> type) {
        String path = String.join("", "/", type.getName().replace('.', '/'), ".class");
        try (InputStream file = type.getResourceAsStream(path)) {
            return file == null ? null : file.readAllBytes();
        } catch (IOException | RuntimeException unreadable) {
            return null;
        }
    }

    static byte[] kept(Class<?> type, int redefinitions) {
        Version kept = KEPT.get(type).get();
        return kept != null && kept.redefinitions == redefinitions ? kept.file : null;
    }

    static void keep(Class<?> type, int redefinitions, byte[] file) {
        KEPT.get(type).set(new Version(redefinitions, file));
    }

    private ClassFiles() {}
}
