package dev.sunda.endurance;

import dev.sunda.Sunda;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntConsumer;

/**
 * Compiles one lambda after another, each in a loader of its own, and reports how memory grew after the first fifth.
 * With {@code -Dkeep=true} the loaders are dropped only at the end, so that nothing but the cache's bound frees code.
 */
final class ManyLambdas {
    private static final int LAMBDAS = Integer.getInteger("lambdas"), ITEMS = Integer.getInteger("items");
    private static final boolean KEEPS_LOADERS = Boolean.getBoolean("keep");
    private static final int LAMBDAS_PER_COLLECTION = 100, QUIET_COLLECTIONS = 4, LAST_COLLECTIONS = 100;

    /** Its kernel has arrays, a field of a class of the loader's, and an item that is resumed on the JVM. */
    public static final class Plugin implements IntConsumer {
        private int weight;

        @Override
        public void accept(int items) {
            int[] out = new int[items];
            Plugin[] plugins = {new Plugin(), new Plugin()};
            plugins[1].weight = 5;
            Sunda.forEach(items, i -> {
                out[i] += plugins[i & 1].weight;
                try {
                    out[i] += items / i;
                } catch (ArithmeticException byZero) {
                    out[i] -= byZero.getMessage() == null ? 0 : 1;
                }
            });
            if (out[0] != -1 || out[3] != 5 + items / 3) throw new AssertionError("wrong: a plugin's result");
        }
    }

    private static final class PluginLoader extends URLClassLoader {
        PluginLoader() {
            super(new URL[] {ManyLambdas.class.getProtectionDomain().getCodeSource().getLocation()});
        }

        IntConsumer newPlugin() throws IOException, ReflectiveOperationException {
            try (InputStream file = getResourceAsStream(Plugin.class.getName().replace('.', '/') + ".class")) {
                byte[] bytes = file.readAllBytes();
                return (IntConsumer) defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
            }
        }
    }

    private static final List<WeakReference<ClassLoader>> LOADERS = new ArrayList<>();
    private static final List<IntConsumer> KEPT = new ArrayList<>();

    public static void main(String[] arguments) throws Exception {
        IntConsumer favourite = compile();
        compileMany(LAMBDAS / 5, favourite);
        Footprint warm = settle();
        long kernels = kernels();
        compileMany(LAMBDAS - LAMBDAS / 5, favourite);
        settle().printGrowthSince(warm);
        Facts.print("surplusKernels", kernels() - kernels - (LAMBDAS - LAMBDAS / 5));
        if (KEEPS_LOADERS) {
            kernels = kernels();
            KEPT.get(1).accept(ITEMS);
            Facts.print("kernelsForAnOldLambda", kernels() - kernels);
        }

        KEPT.clear();
        favourite = null;
        for (int attempt = 0; attempt < LAST_COLLECTIONS && !LOADERS.isEmpty(); attempt++) {
            System.gc();
            Thread.sleep(10);
            LOADERS.removeIf(loader -> loader.refersTo(null));
        }
        Facts.print("loadersLeft", LOADERS.size());
    }

    /** Kernels are freed on another thread, after a collection. */
    private static Footprint settle() throws Exception {
        Footprint latest = null;
        for (int unchanged = 0; unchanged < QUIET_COLLECTIONS; ) {
            System.gc();
            Thread.sleep(20);
            Footprint before = latest;
            latest = Footprint.now();
            unchanged = before != null && latest.hasCodeOf(before) ? unchanged + 1 : 0;
        }
        return latest;
    }

    /** The favourite is launched all along, so it must never lose its kernel. */
    private static void compileMany(int count, IntConsumer favourite) throws Exception {
        for (int number = 1; number <= count; number++) {
            compile();
            favourite.accept(ITEMS);
            if (number % LAMBDAS_PER_COLLECTION == 0) System.gc();
        }
    }

    /** With auto, a lambda must run for a while to earn its kernel. */
    private static IntConsumer compile() throws Exception {
        PluginLoader loader = new PluginLoader();
        IntConsumer plugin = loader.newPlugin();
        long before = kernels();
        // As a container does. A thread that Sunda makes meanwhile would inherit it.
        Thread.currentThread().setContextClassLoader(loader);
        do plugin.accept(ITEMS); while (kernels() == before);
        Thread.currentThread().setContextClassLoader(null);
        LOADERS.add(new WeakReference<>(loader));
        if (KEEPS_LOADERS) KEPT.add(plugin);
        return plugin;
    }

    private static long kernels() {
        return Sunda.statistics().kernelsCompiled();
    }
}
