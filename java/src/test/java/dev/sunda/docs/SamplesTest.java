package dev.sunda.docs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.sunda.ChildJvm;
import dev.sunda.behaviour.harness.Javac;
import dev.sunda.hsail.HsailBackend;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Compiles and runs the manual's samples, in strict mode and in a JVM of their own. */
class SamplesTest {
    private static final String RAN = "ran", SKIPPED = "skipped";

    @TestFactory
    Stream<DynamicTest> samples(@TempDir Path scratch) throws Exception {
        ChildJvm child = ChildJvm.runLikeThisOne(
                scratch, SamplesTest.class.getName(), "-Dsunda.device=cpu", "-Dsunda.strict=true");
        List<Sample> samples = Sample.all();
        assertTrue(samples.size() > 10, samples.size() + " samples");
        return samples.stream().map(sample -> DynamicTest.dynamicTest(sample.name(), () -> {
            if (!sample.isFromAnExample()) {
                assumeFalse(SKIPPED.equals(child.fact(sample.name())), "it needs JDK 22, or the HSAIL tools");
                assertEquals(RAN, child.fact(sample.name()), sample.name() + ": " + child.log());
            }
        }));
    }

    public static void main(String[] args) throws Exception {
        PrintStream facts = System.out;
        System.setOut(System.err);
        for (Sample sample : Sample.all()) {
            if (sample.language().equals("java") && !sample.isFromAnExample()) {
                facts.println(sample.name() + "=" + run(sample));
            }
        }
    }

    private static String run(Sample sample) {
        boolean lacksTools = sample.needsHsail() && System.getenv("CI") == null
                && !HsailBackend.instance().isDeviceInitialized();
        if (lacksTools || sample.usesForeignMemory() && Runtime.version().feature() < 22) {
            return SKIPPED;
        }
        try {
            Class<?> example = Javac.compile(Map.of("Example", sample.asClass())).load("Example");
            ((Given) example.getConstructor().newInstance()).run();
            return RAN;
        } catch (Throwable failure) {
            failure.printStackTrace();
            return "failed";
        }
    }
}
