package dev.sunda.agent;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.sunda.ChildJvm;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;

/** Holds trials in a child JVM, which has the agent, to the same in this one, which has none. */
public final class UnderAgent {
    static final String AGENT = "-javaagent:" + ChildJvm.JAR;

    /** One stream of each family. */
    public static Stream<DynamicTest> fewStreams(Path scratch, String device) throws Exception {
        return compare(KnownStreams.few(), run(scratch, Programs.Few.class, device), device);
    }

    /** Sunda is not on the class path. */
    static ChildJvm run(Path scratch, Class<?> program, String device, String... options) throws Exception {
        Stream<String> usual = Stream.of(AGENT, "-Dsunda.device=" + device, "-Dsunda.strict=true",
                "-XX:TieredStopAtLevel=1", "-Xverify:all",
                "-Dsunda.cuda.library=" + System.getProperty("sunda.cuda.library", ""),
                "-Dsunda.okra.library=" + System.getProperty("sunda.okra.library", ""));
        return ChildJvm.run(
                scratch, List.of(), program, Stream.concat(usual, Stream.of(options)).toArray(String[]::new));
    }

    static Stream<DynamicTest> compare(List<Trial> trials, ChildJvm child, String device) {
        return trials.stream().map(trial -> DynamicTest.dynamicTest(trial.name(), () -> {
            assertEquals(trial.outcome(), child.fact(trial.name()), trial.name());
            if (trial.isTaken() != null) {
                String where = trial.isTaken() ? device : "jdk";
                assertEquals(where, child.fact(trial.name() + ".where"), () -> trial.name() + ", with " + child.log());
            }
        }));
    }

    private UnderAgent() {}
}
