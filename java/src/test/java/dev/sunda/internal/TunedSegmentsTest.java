package dev.sunda.internal;

import dev.sunda.behaviour.data.SegmentsTest;
import java.io.IOException;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;

/** As {@link TunedKernelsTest}, for what needs a later JDK. */
@EnabledForJreRange(min = JRE.JAVA_22, disabledReason = "MemorySegment needs JDK 22")
@Tag("slow")
class TunedSegmentsTest {
    @TestFactory
    Stream<DynamicTest> suites() throws IOException, ClassNotFoundException {
        return new CpuSetUp(CpuSetUp.OWN_REGISTERS, 200).around(SegmentsTest.freshTests());
    }
}
