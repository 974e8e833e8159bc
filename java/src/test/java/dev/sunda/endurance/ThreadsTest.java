package dev.sunda.endurance;

import static dev.sunda.endurance.Life.number;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.ChildJvm;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Many threads that launch at once, and are interrupted. */
@Tag("every-device")
@Tag("endurance")
@Tag("slow")
class ThreadsTest {
    @TempDir
    Path scratch;

    /** With a temporary folder of its own, the JVM has no cache, and one of the threads extracts the library. */
    @ParameterizedTest
    @MethodSource(Life.DEVICES)
    void platformThreads(String device) throws Exception {
        crowd(device, 64, device.equals("cpu") ? "-Djava.io.tmpdir=" + scratch : "-Dvirtual=false");
    }

    @ParameterizedTest
    @MethodSource(Life.DEVICES)
    @EnabledForJreRange(min = JRE.JAVA_21)
    void virtualThreads(String device) throws Exception {
        crowd(device, Life.size(200, 2000), "-Dvirtual=true");
    }

    @Test
    @EnabledForJreRange(min = JRE.JAVA_21)
    void anItemThatWaitsHoldsNoCarrier() throws Exception {
        ChildJvm child = ChildJvm.run(scratch, SharedLock.class, "-Dsunda.device=cpu",
                "-Djdk.virtualThreadScheduler.parallelism=1", "-Djdk.virtualThreadScheduler.maxPoolSize=1");
        assertEquals(3, number(child, "checks"));
        assertEquals(2, number(child, "handedBack"));
    }

    private void crowd(String device, int threads, String option) throws Exception {
        ChildJvm child = Life.run(scratch, device, Crowd.class, option, "-Dthreads=" + threads,
                "-Drounds=" + Life.size(2, 1 + 6400 / threads), "-Ditems=" + (Life.isSimulated(device) ? 200 : 20_000));
        assertEquals(threads, number(child, "finished"));
        assertTrue(number(child, "launches") > 0);
    }

    @Test
    void anInterruptedThreadFillsTheLibraryCache() throws Exception {
        ChildJvm child = ChildJvm.run(scratch, List.of(ChildJvm.JAR), Map.of("XDG_CACHE_HOME", scratch.toString()),
                Crowd.class, "-Dsunda.device=cpu", "-Dsunda.strict=true", "-Dthreads=1", "-Drounds=0", "-Ditems=100");
        assertEquals(1, number(child, "finished"));
        try (Stream<Path> cached = Files.list(scratch.resolve("sunda"))) {
            assertEquals(1, cached.filter(file -> file.toString().endsWith(".so")).count());
        }
    }
}
