package dev.sunda;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.sunda.consumer.LongItems;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class LongItemsTest {
    @TempDir
    Path scratch;

    /** The JNI checker writes its warnings to standard output, where they would be facts too many. */
    @ParameterizedTest
    @ValueSource(strings = {"-XX:+UseG1GC", "-XX:+UseSerialGC", "-XX:+UseParallelGC", "-XX:+UseZGC", "-Xcheck:jni"})
    void theCollectorRunsAndTheJvmExitsWhileAnItemRuns(String option) throws Exception {
        ChildJvm child = ChildJvm.run(scratch, LongItems.class, option, "-Xmx128m", "-XX:ActiveProcessorCount=3",
                "-Dsunda.device=cpu", "-Dsunda.strict=true");
        assertEquals(Map.of("one", "true", "rows", "true", "counted", "true", "handedBack", "0"), child.facts());
        assertEquals(List.of(), child.log());
    }
}
