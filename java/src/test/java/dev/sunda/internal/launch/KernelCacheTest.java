package dev.sunda.internal.launch;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Device;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Test;

class KernelCacheTest {
    private static final int COLLECTIONS = 20;

    /** Loaded afresh by the test, in a loader that it then drops. */
    public static final class Doubling implements IntConsumer {
        private final int[] out;

        public Doubling(int[] out) {
            this.out = out;
        }

        @Override
        public void accept(int index) {
            out[index] = 2 * index;
        }
    }

    @Test
    void aCompiledBodyDoesNotKeepItsLoaderAlive() throws Exception {
        WeakReference<ClassLoader> loader = launchFromNewLoader();
        for (int attempt = 0; attempt < COLLECTIONS && !loader.refersTo(null); attempt++) {
            System.gc();
        }
        assertNull(loader.get());
    }

    private static WeakReference<ClassLoader> launchFromNewLoader() throws Exception {
        URL testClasses = Doubling.class.getProtectionDomain().getCodeSource().getLocation();
        try (URLClassLoader loader = new URLClassLoader(new URL[] {testClasses}, null)) {
            int[] out = new int[100];
            Object body = loader.loadClass(Doubling.class.getName()).getConstructor(int[].class).newInstance(out);
            long before = Sunda.statistics().kernelsCompiled();
            new Device("cpu").forEach(out.length, (IntConsumer) body);
            assertEquals(before + 1, Sunda.statistics().kernelsCompiled());
            assertEquals(198, out[99]);
            return new WeakReference<>(loader);
        }
    }
}
