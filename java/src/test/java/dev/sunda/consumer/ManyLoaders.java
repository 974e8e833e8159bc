package dev.sunda.consumer;

import dev.sunda.Sunda;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** A container whose applications bring their own Sunda, start at once, and are dropped and deployed again. */
public final class ManyLoaders {
    private static final int AT_ONCE = 3;

    public static void main(String[] args) throws Exception {
        ExecutorService deployer = Executors.newCachedThreadPool();
        List<Callable<Object>> applications = new ArrayList<>();
        for (int k = 0; k < AT_ONCE; k++) {
            applications.add(ManyLoaders::deploy);
        }
        List<Object> outcomes = new ArrayList<>();
        for (Future<Object> outcome : deployer.invokeAll(applications)) {
            outcomes.add(outcome.get());
        }
        deployer.shutdown();
        System.gc();
        outcomes.add(deploy());
        System.out.println("outcomes=" + outcomes);
    }

    private static Object deploy() throws Exception {
        List<URL> path = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(":")) {
            path.add(Path.of(entry).toUri().toURL());
        }
        try (var loader = new URLClassLoader(path.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            return ((Callable<?>) loader.loadClass(Application.class.getName()).getConstructor().newInstance()).call();
        }
    }

    /** It stores to objects, throws after a store and reduces, each of which calls back into its own copy of Sunda. */
    public static final class Application implements Callable<String> {
        private int value;

        public Application() {}

        @Override
        public String call() {
            Application[] cells = {new Application(), new Application(), null};
            int[] runs = new int[cells.length];
            try {
                Sunda.forEach(cells.length, i -> {
                    runs[i]++;
                    cells[i].value = 7;
                });
            } catch (NullPointerException expected) {
                int sum = Sunda.reduceInt(2, 0, i -> cells[i].value, Integer::sum);
                return sum + runs[2] + "/" + Sunda.statistics().launches("jvm");
            }
            return "no exception";
        }
    }

    private ManyLoaders() {}
}
