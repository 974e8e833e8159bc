package dev.sunda.docs;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.sunda.ChildJvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Runs each program of the tutorial, and compares what it prints with what the page shows. */
@Tag("slow")
class TutorialTest {
    /** A command that runs a program, and the block of output that follows it. */
    private static final Pattern STEP =
            Pattern.compile("(?s)(examples/tutorial/\\S+\\.java)\n```\n\n```text\n(.*?)```");

    /** The parts of the output that depend on timing or on the processor. */
    private static final Pattern VARIES = Pattern.compile("(?<=^Best time: |^Lanes: )\\d+|(?<=^Runs on: ).*");

    @TestFactory
    Stream<DynamicTest> steps(@TempDir Path scratch) throws IOException {
        List<MatchResult> steps =
                STEP.matcher(Files.readString(Sample.ROOT.resolve("docs/tutorial.md"))).results().toList();
        try (Stream<Path> programs = Files.list(Sample.ROOT.resolve("examples/tutorial"))) {
            assertEquals(programs.count(), steps.size(), "steps whose output the page shows");
        }
        return steps.stream().map(step -> DynamicTest.dynamicTest(step.group(1), () -> {
            // The repetitions serve only the timing, which is not compared.
            String source = Files.readString(Sample.ROOT.resolve(step.group(1))).replace("run < 200;", "run < 2;");
            Path program = Files.writeString(scratch.resolve("Loans.java"), source);
            // A dump makes the first launch compile, so that a warning cannot come too late to be seen.
            ChildJvm child = ChildJvm.runSource(scratch, program, "-Dsunda.dump=" + scratch.resolve("dump"));
            Stream<String> printed =
                    Stream.concat(child.log().stream(), Files.readAllLines(scratch.resolve("stdout")).stream());
            assertEquals(steady(step.group(2).lines()), steady(printed));
        }));
    }

    private static List<String> steady(Stream<String> output) {
        return output.filter(line -> !line.startsWith("  an item of "))
                .map(line -> VARIES.matcher(line).replaceAll("_"))
                .toList();
    }
}
