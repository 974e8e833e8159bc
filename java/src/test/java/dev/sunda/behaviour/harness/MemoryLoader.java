package dev.sunda.behaviour.harness;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Defines classes from bytes, in preference to the class path's, and serves those bytes as their resources. */
public final class MemoryLoader extends ClassLoader {
    private final Map<String, byte[]> classes;

    /** @param classes class files by binary name */
    public MemoryLoader(Map<String, byte[]> classes) {
        super(MemoryLoader.class.getClassLoader());
        this.classes = Map.copyOf(classes);
    }

    /** Copies a top-level class and its nested classes. No copy is initialised yet, and none has a kernel. */
    public static Class<?> freshCopy(Class<?> topLevel) {
        return freshCopy(topLevel, UnaryOperator.identity());
    }

    public static Class<?> freshCopy(Class<?> topLevel, UnaryOperator<byte[]> rewrite) {
        Map<String, byte[]> classes = new HashMap<>();
        for (Class<?> member : topLevel.getNestMembers()) {
            try (InputStream file = member.getResourceAsStream("/" + member.getName().replace('.', '/') + ".class")) {
                classes.put(member.getName(), rewrite.apply(file.readAllBytes()));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return new MemoryLoader(classes).load(topLevel.getName());
    }

    /** The class files, by binary name. */
    public Map<String, byte[]> files() {
        return classes;
    }

    public Class<?> load(String name) {
        if (!classes.containsKey(name)) throw new IllegalArgumentException(name + " is not in " + classes.keySet());
        synchronized (getClassLoadingLock(name)) {
            Class<?> loaded = findLoadedClass(name);
            byte[] file = classes.get(name);
            return loaded != null ? loaded : defineClass(name, file, 0, file.length);
        }
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        return classes.containsKey(name) ? load(name) : super.loadClass(name, resolve);
    }

    @Override
    public InputStream getResourceAsStream(String path) {
        byte[] file = classes.get(path.replaceFirst("\\.class$", "").replace('/', '.'));
        return file != null ? new ByteArrayInputStream(file) : super.getResourceAsStream(path);
    }
}
