package dev.sunda.behaviour.arithmetic;

import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Javac;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;

/** Half precision. The tests are built for JDK 17, so the cases are a source among the resources. */
@EnabledForJreRange(min = JRE.JAVA_20, disabledReason = "Float.float16ToFloat needs JDK 20")
@Tag("behaviour")
@Tag("every-device")
@Tag("segments")
public class HalvesTest {
    @TestFactory
    Stream<DynamicTest> cases() throws IOException, ClassNotFoundException {
        return freshTests();
    }

    /** Their class has no kernels yet. */
    public static Stream<DynamicTest> freshTests() throws IOException, ClassNotFoundException {
        try (var source = HalvesTest.class.getResourceAsStream("Halves.java")) {
            String text = new String(source.readAllBytes(), StandardCharsets.UTF_8);
            return CaseSuite.casesOf(Javac.compile(Map.of("Halves", text)).loadClass("Halves"));
        }
    }
}
