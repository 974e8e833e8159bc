package dev.sunda.behaviour.data;

import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.Javac;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;

/**
 * {@code MemorySegment}. The tests are built for JDK 17, so these are sources among the resources. Each has cases, and
 * methods that take a device.
 */
@EnabledForJreRange(min = JRE.JAVA_22, disabledReason = "MemorySegment needs JDK 22")
@Tag("behaviour")
@Tag("every-device")
@Tag("segments")
public class SegmentsTest {
    private static final List<String> SUITES = List.of("Segments", "Arenas");

    @TestFactory
    Stream<DynamicTest> suites() throws IOException, ClassNotFoundException {
        return freshTests();
    }

    /** Their classes have no kernels yet. */
    public static Stream<DynamicTest> freshTests() throws IOException, ClassNotFoundException {
        Map<String, String> sources = new HashMap<>();
        for (String name : SUITES) {
            try (var source = SegmentsTest.class.getResourceAsStream(name + ".java")) {
                sources.put(name, new String(source.readAllBytes(), StandardCharsets.UTF_8));
            }
        }
        ClassLoader loader = Javac.compile(sources);
        Stream<DynamicTest> tests = Stream.empty();
        for (String name : SUITES) {
            Class<?> suite = loader.loadClass(name);
            tests = Stream.concat(tests, Stream.concat(CaseSuite.casesOf(suite, Device.inEachWay()), methodsOf(suite)));
        }
        return tests;
    }

    private static Stream<DynamicTest> methodsOf(Class<?> suite) {
        return Arrays.stream(suite.getDeclaredMethods())
                .filter(method -> List.of(method.getParameterTypes()).equals(List.of(Device.class)))
                .filter(method -> !method.isSynthetic())
                .map(Method::getName)
                .sorted()
                .flatMap(name -> CaseSuite.onEveryDevice(name, on -> CaseSuite.call(Object.class, suite, name, on)));
    }
}
