package dev.sunda.endurance;

import static dev.sunda.endurance.Life.number;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sunda.ChildJvm;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Launches in a small heap that other threads keep filling, and an exit amid them. */
@Tag("every-device")
@Tag("endurance")
@Tag("slow")
class CollectorsTest {
    /** Far above what an exit takes, so that only a hang fails on a busy machine. */
    private static final long EXIT_MILLIS = 20_000;

    @TempDir
    Path scratch;

    /** Every device pins by the same code, so the quick form tries every collector only on the CPU. */
    static Stream<Arguments> devicesAndCollectors() {
        return Life.devices().flatMap(device -> Stream.of("G1", "Parallel", "Serial", "Z", "Shenandoah")
                .filter(collector -> Life.IS_SOAK || device.equals("cpu") || collector.equals("G1"))
                .map(collector -> Arguments.of(device, "-XX:+Use" + collector + "GC")));
    }

    @ParameterizedTest
    @MethodSource("devicesAndCollectors")
    void resultsAreRightNoAllocationFailsAndTheJvmExits(String device, String collector) throws Exception {
        weather(device, collector, false);
    }

    @Test
    @EnabledForJreRange(min = JRE.JAVA_21)
    void theSameHoldsForVirtualThreads() throws Exception {
        weather("cpu", "-XX:+UseG1GC", true);
    }

    private void weather(String device, String collector, boolean areVirtual) throws Exception {
        assumeTrue(ChildJvm.isSupported(collector), "this JDK lacks " + collector);
        int collections = Life.size(collector.contains("G1") ? 60 : 20, 1000);
        // Large arrays let a few threads fill the heap before the others wake. But Shenandoah refuses some of those
        // even where nothing is pinned.
        int allocationKb = collector.contains("Shenandoah") ? 16 : 400;
        ChildJvm child = Life.run(scratch, device, Storm.class, collector, "-Xmx256m", "-Dcollections=" + collections,
                "-Dvirtual=" + areVirtual, "-Djdk.virtualThreadScheduler.parallelism=32",
                "-DallocationKb=" + allocationKb, "-Ditems=" + (Life.isSimulated(device) ? 5000 : 200_000));
        long exitMillis = System.currentTimeMillis() - number(child, "exitAt");
        if (Life.IS_SOAK) System.out.println("    the exit took " + exitMillis + " ms");

        assertEquals(0, number(child, "outOfMemory"));
        // The JVM says so whenever it gives up, even where a smaller request then spares the thread its error.
        assertFalse(Files.readString(scratch.resolve("stdout")).contains("GCLocker"), child.facts()::toString);
        assertTrue(number(child, "launches") > 0);
        assertTrue(device.equals("auto") || number(child, "handedBack") > 0);
        assertEquals("done", child.fact("hook"));
        assertTrue(exitMillis < EXIT_MILLIS, exitMillis + " ms");
    }
}
