package dev.sunda.cuda;

import static dev.sunda.cuda.Simulated.assertContains;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.OffloadException;
import dev.sunda.Sunda;
import dev.sunda.internal.device.Cuda;
import java.lang.reflect.Field;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Teardown while other threads launch. */
@Tag("ptx-only")
class ShutdownTest {
    private static final String DESTROYED = "the CUDA context has been destroyed";

    @TempDir
    Path scratch;

    /** Apart from the tests, since a child JVM has no JUnit. */
    static final class Threads {
        static Thread launchUntilItFails(String name, int items, IntConsumer body) {
            Thread thread = new Thread(() -> {
                try {
                    while (true) Sunda.forEach(items, body);
                } catch (OffloadException failure) {
                    System.out.println(name + "=" + failure.getMessage());
                }
            });
            thread.setDaemon(true);
            thread.start();
            return thread;
        }

        static void await(BooleanSupplier condition) throws InterruptedException {
            while (!condition.getAsBoolean()) Thread.sleep(5);
        }

        /** Only a kernel uses this much processor time once compiling is over. */
        static void awaitARunningKernel() throws InterruptedException {
            await(() -> Sunda.statistics().kernelsCompiled() > 0);
            Duration enough = processorTime().plusMillis(400);
            await(() -> processorTime().compareTo(enough) > 0);
        }

        private static Duration processorTime() {
            return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
        }
    }

    static final class ExitsAmidLaunches {
        public static void main(String[] arguments) throws Exception {
            for (int thread = 0; thread < 4; thread++) {
                int[] out = new int[100 << 2 * thread];
                Threads.launchUntilItFails("daemon", out.length, i -> out[i] += i);
            }
            Threads.await(() -> Sunda.statistics().launches("ptx") > 100);
            Field hooks = Class.forName("java.lang.ApplicationShutdownHooks").getDeclaredField("hooks");
            hooks.setAccessible(true);
            System.out.println("hooks=" + ((Map<?, ?>) hooks.get(null)).keySet().stream()
                    .map(hook -> ((Thread) hook).getName())
                    .toList());
        }
    }

    @Test
    void theHookStopsDaemonThreadsAndFreesEverything() throws Exception {
        String opening = "--add-opens=java.base/java.lang=ALL-UNNAMED";
        Simulated run = Simulated.run(scratch, ExitsAmidLaunches.class, Map.of(), opening);
        assertEquals("[PTXShutdown]", run.assertClean().fact("hooks"));
        assertEquals(List.of(), run.jvm().log());
    }

    static final class DestroysAmidALongLaunch {
        public static void main(String[] arguments) throws Exception {
            int[] out = new int[1];
            Thread launcher = Threads.launchUntilItFails("during", Integer.MAX_VALUE, i -> {
                if (i == Integer.MAX_VALUE - 1) out[0]++;
            });
            Threads.awaitARunningKernel();
            Cuda.DRIVER.shutDown();
            launcher.join();
            Threads.launchUntilItFails("after", 1, i -> out[0]++).join();
            System.out.println("out=" + out[0]);
        }
    }

    @Test
    void aLongLaunchStopsAtItsNextSliceAndLaterOnesFail() throws Exception {
        Simulated run = Simulated.run(scratch, DestroysAmidALongLaunch.class, Map.of(), "-Dsunda.strict=false");
        assertContains(DESTROYED, run.assertClean().fact("during"));
        assertContains(DESTROYED, run.fact("after"));
        assertEquals("0", run.fact("out"));
        assertTrue(run.report().get("launches") > 0);
    }

    static final class ExitsAmidAnEndlessKernel {
        public static void main(String[] arguments) throws Exception {
            long[] out = {1};
            Threads.launchUntilItFails("daemon", 1, i -> {
                while (out[i] != 0) out[i] += 2;
            });
            Threads.awaitARunningKernel();
        }
    }

    @Test
    void aKernelThatDoesNotEndKeepsAllThatItUses() throws Exception {
        Simulated run = Simulated.run(scratch, ExitsAmidAnEndlessKernel.class, Map.of(), "-Dsunda.strict=false");
        assertContains("a launch is still running after 1s", run.jvm().log().toString());
        assertNull(run.fact("daemon"));
        assertEquals(List.of(), run.violations());
        assertEquals(1, run.report().get("context_references"));
        assertNull(run.calls().get("cuMemFree_v2"));
    }
}
