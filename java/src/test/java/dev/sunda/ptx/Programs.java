package dev.sunda.ptx;

import dev.sunda.Sunda;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;

/** Programs for child JVMs. Each prints {@code key=value} lines. */
final class Programs {
    static int bump(int[] first, int[][] rest, @Warp int i) {
        first[i]++;
        return ++rest[0][i];
    }

    /** Prints what an action returns or throws. */
    private static void print(String key, Callable<?> action) {
        Object outcome;
        try {
            outcome = action.call();
        } catch (Exception thrown) {
            outcome = thrown;
        }
        System.out.println(key + "=" + String.valueOf(outcome).replace('\n', ' '));
    }

    private static CompiledKernel compile(boolean makeBinary) {
        return PtxBackend.instance().compileKernel(Kernels.method(Programs.class, "bump"), makeBinary);
    }

    /** Asks every question that needs no launch. */
    static final class Probe {
        public static void main(String[] args) {
            PtxBackend backend = PtxBackend.instance();
            print("initialized", backend::isDeviceInitialized);
            print("reason", () -> backend.getInitializationFailure().orElse(""));
            print("processors", backend::getAvailableProcessors);
            print("text", () -> compile(false).getPtx());
            print("installed", () -> backend.installKernel(compile(true)).isValid());
        }
    }

    /** Calls the natives before anything else, and goes on after destroying the context. */
    static final class Natives {
        public static void main(String[] args) throws Exception {
            print("hooksBefore", Natives::countHooks);
            print("initialize", () -> PtxBackend.initialize() && PtxBackend.initialize());
            print("hooks", Natives::countHooks);
            print("processors", PtxBackend::getAvailableProcessors0);
            InstalledKernel own = Kernels.install(Kernels.ADD, Kernels.ADD_TYPE);
            InstalledKernel compiled = Kernels.install(Programs.class, "bump");
            PtxBackend.destroyContext();
            PtxBackend.destroyContext();
            print("valid", () -> own.isValid() || compiled.isValid());
            print("own", () -> own.executeVarargs(new int[1], (short) 1));
            print("compiled", () -> compiled.executeVarargs(new int[1], new int[1][1]));
            print("generate", () -> PtxBackend.generateKernel(new byte[0], "run"));
            print("compile", () -> compile(true));
            print("initializeAgain", PtxBackend::initialize);
            print("processorsAfter", PtxBackend::getAvailableProcessors0);
            own.invalidate();
        }

        private static long countHooks() throws ReflectiveOperationException {
            Field hooks = Class.forName("java.lang.ApplicationShutdownHooks").getDeclaredField("hooks");
            hooks.setAccessible(true);
            return ((Map<?, ?>) hooks.get(null))
                    .keySet().stream().filter(hook -> ((Thread) hook).getName().equals("PTXShutdown")).count();
        }
    }

    /** Launches each kind of kernel twice, with one array in two places, and then once so that it throws. */
    static final class Launches {
        public static void main(String[] args) {
            for (String round : new String[] {"first", "second"}) {
                print(round + "Compiled", () -> {
                    int[] twice = new int[3];
                    InstalledKernel kernel = Kernels.install(Programs.class, "bump");
                    return kernel.executeParallel(2, 1, 1, twice, new int[][] {twice}) + Arrays.toString(twice);
                });
                print(round + "Own", () -> {
                    int[] data = {1, 2, 3};
                    Kernels.install(Kernels.ADD, Kernels.ADD_TYPE).executeParallel(2, 1, 1, data, (short) 10);
                    return Arrays.toString(data);
                });
            }
            print("throws", () -> Kernels.install(Programs.class, "bump").executeVarargs(new int[1], new int[1][0]));
            // A pin that was left would stop this, or under -Xcheck:jni be reported.
            System.gc();
            print("items", () -> Sunda.statistics().items("ptx"));
        }
    }

    /** Launches with rows of many counts and sizes, so that pins fall on all kinds of places in the C heap. */
    static final class ManyRows {
        public static void main(String[] args) {
            InstalledKernel kernel = Kernels.install(Programs.class, "bump");
            int sum = 0;
            for (int rows = 1; rows <= 300; rows++) {
                sum += (Integer) kernel.executeVarargs(new int[rows], new int[rows][1 + rows % 50]);
            }
            System.out.println("sum=" + sum);
        }
    }

    /** Ends while a daemon thread is launching. */
    static final class ExitsWhileLaunching {
        public static void main(String[] args) throws InterruptedException {
            InstalledKernel kernel = Kernels.install(Programs.class, "bump");
            CountDownLatch launches = new CountDownLatch(3);
            Thread daemon = new Thread(() -> print("stopped", () -> {
                for (int[] data = new int[500]; ; launches.countDown()) {
                    kernel.executeParallel(data.length, 1, 1, data, new int[][] {data});
                }
            }));
            daemon.setDaemon(true);
            daemon.start();
            Runtime.getRuntime().addShutdownHook(new Thread(() -> print("joined", () -> {
                daemon.join();
                return true;
            })));
            launches.await();
        }
    }

    private Programs() {}
}
