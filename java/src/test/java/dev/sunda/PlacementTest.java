package dev.sunda;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.Usage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.io.TempDir;

@SuppressWarnings("try")
class PlacementTest {
    private static final Device CPU = new Device("cpu");

    /** Tells whether the CPU device's workers ran during some launches. */
    static final class BusyWorkers {
        /** More than the processor time that a worker needs to start and fall asleep. */
        private static final long IDLE_NANOS = 5_000_000;

        public static void main(String[] args) throws IOException {
            for (int cores = 1; cores <= 2; cores++) {
                float[] out = new float[1 << 16];
                try (Placement placement = Sunda.placeOn("cpu", cores)) {
                    // This starts the workers.
                    Sunda.forEach(1, i -> out[i] = spin(i));
                    long before = workerNanos();
                    for (int launch = 0; launch < 250; launch++) Sunda.forEach(out.length, i -> out[i] = spin(i));
                    System.out.println("haveWorkersRun" + cores + "=" + (workerNanos() - before > IDLE_NANOS));
                }
            }
        }

        private static float spin(float value) {
            for (int round = 0; round < 500; round++) value = value * 0.999f + 1;
            return value;
        }

        private static long workerNanos() throws IOException {
            long total = 0;
            try (Stream<Path> threads = Files.list(Path.of("/proc/self/task"))) {
                for (Path thread : threads.toList()) {
                    try {
                        if (Files.readString(thread.resolve("comm")).startsWith("sunda-worker")) {
                            total += Long.parseLong(Files.readString(thread.resolve("schedstat")).split(" ")[0]);
                        }
                    } catch (IOException hasEnded) {
                        // Workers never end.
                    }
                }
            }
            return total;
        }
    }

    private static long launchesOnCpu() {
        int[] out = new int[10];
        return Usage.of(CPU, () -> Sunda.forEach(out.length, i -> out[i] = i)).launches();
    }

    @Test
    void theLatestOpenScopeOfThisThreadCounts() {
        Device.JVM.select(true, () -> {
            try (Placement outer = Sunda.placeOn(" CPU ", 1)) {
                assertEquals(1, launchesOnCpu());
                assertEquals(0, CompletableFuture.supplyAsync(PlacementTest::launchesOnCpu, task ->
                        new Thread(task).start()).join());
                try (Placement inner = Sunda.placeOn("jvm", 1)) {
                    assertEquals(0, launchesOnCpu());
                    inner.close();
                    assertEquals(1, launchesOnCpu());
                }
                assertEquals(1, launchesOnCpu());
            }
            assertEquals(0, launchesOnCpu());
        });
    }

    @Test
    void theJvmKeepsToItsShare() {
        Set<Thread> threads = ConcurrentHashMap.newKeySet();
        try (Placement placement = Sunda.placeOn("jvm", 1)) {
            Sunda.forEach(50, i -> {
                threads.add(Thread.currentThread());
                LockSupport.parkNanos(1_000_000);
            });
        }
        assertEquals(Set.of(Thread.currentThread()), threads);
    }

    /** The launch starts on a platform thread, since its items may block. So many leave that the JVM gets the rest. */
    @Test
    @EnabledForJreRange(min = JRE.JAVA_21)
    void aVirtualThreadKeepsToItsShare() throws Exception {
        Set<Thread> threads = ConcurrentHashMap.newKeySet();
        int[] out = new int[400];
        Runnable launch = () -> {
            try (Placement placement = Sunda.placeOn("cpu", 1)) {
                Sunda.forEach(out.length, i -> {
                    if (out[i] == 0) {
                        threads.add(Thread.currentThread());
                        LockSupport.parkNanos(100_000);
                    }
                });
            }
        };
        ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, launch)).join();
        assertEquals(List.of("sunda-launcher"), threads.stream().map(Thread::getName).toList());
    }

    /** A stream runs one item on its caller, which may hold a lock that the item takes again. */
    @Test
    @EnabledForJreRange(min = JRE.JAVA_21)
    void oneItemStaysOnItsVirtualThread() throws Exception {
        Set<Thread> threads = ConcurrentHashMap.newKeySet();
        int[] out = new int[1];
        Runnable launch = () -> {
            try (Placement placement = Sunda.placeOn("cpu", 2)) {
                Sunda.forEach(1, i -> {
                    if (out[i] == 0) threads.add(Thread.currentThread());
                });
            }
        };
        Thread virtual = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, launch);
        virtual.join();
        assertEquals(Set.of(virtual), threads);
    }

    @Test
    void theCpuKeepsToItsShare(@TempDir Path scratch) throws Exception {
        ChildJvm child = ChildJvm.run(scratch, BusyWorkers.class, "-Dsunda.strict", "-XX:ActiveProcessorCount=4");
        assertEquals("false", child.fact("haveWorkersRun1"));
        assertEquals("true", child.fact("haveWorkersRun2"));
    }

    @Test
    void badArgumentsAreNamedAndOpenNothing() {
        assertThrows(NullPointerException.class, () -> Sunda.placeOn(null, 1));
        String message = assertThrows(IllegalArgumentException.class, () -> Sunda.placeOn("gpu", 1)).getMessage();
        assertTrue(message.startsWith("unknown value \"gpu\" for the device of a placement"), message);
        message = assertThrows(IllegalArgumentException.class, () -> Sunda.placeOn("cpu", 0)).getMessage();
        assertEquals("a placement needs at least 1 core, not 0", message);
        Device.JVM.select(true, () -> assertEquals(0, launchesOnCpu()));
    }
}
