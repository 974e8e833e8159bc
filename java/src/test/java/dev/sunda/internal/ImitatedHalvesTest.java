package dev.sunda.internal;

import dev.sunda.behaviour.arithmetic.HalvesTest;
import java.io.IOException;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;

/** Half precision on imitated processors, which have no instructions for it. */
@EnabledForJreRange(min = JRE.JAVA_20, disabledReason = "Float.float16ToFloat needs JDK 20")
class ImitatedHalvesTest {
    @TestFactory
    Stream<DynamicTest> scalar() throws IOException, ClassNotFoundException {
        return CpuSetUp.imitating(0).around(HalvesTest.freshTests());
    }

    @TestFactory
    Stream<DynamicTest> registersOf128Bits() throws IOException, ClassNotFoundException {
        return CpuSetUp.imitating(128).around(HalvesTest.freshTests());
    }
}
