package dev.sunda.fuzz;

import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sunda.behaviour.harness.Collector;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.fuzz.Features.Form;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/**
 * Holds generated programs with objects to the JVM, while collections move those objects under items that are parked.
 * It takes the properties that {@link GeneratedProgramsTest} does.
 */
@Tag("heap")
@Tag("slow")
class CollectedProgramsTest {
    private static final int PROGRAMS = Integer.getInteger("sunda.fuzz.programs", 12);
    private static final long FIRST_SEED = Long.getLong("sunda.fuzz.seed", 1);
    private static final int COLLECTIONS = 1, ITEMS = 131, FEWEST_PROGRAMS = 10;
    private static final Device CPU = new Device("cpu");

    private int passed, interrupted, loops, inPlace;

    @TestFactory
    Stream<DynamicTest> generatedPrograms() {
        Stream<DynamicTest> programs = Program.tests(FIRST_SEED, PROGRAMS, Purpose.COLLECTIONS, (program, compiled) ->
                Stream.of(DynamicTest.dynamicTest(
                        "seed " + program.seed(), () -> program.explaining(() -> check(program, compiled)))));
        return Stream.concat(programs, Stream.of(DynamicTest.dynamicTest("what they have shown", this::sumUp)));
    }

    private void check(Program program, Class<?> compiled) {
        Random random = new Random(program.seed());
        int items = Reference.tellingCount(program.features(), ITEMS);
        Runnable check = () -> GeneratedProgramsTest.check(CPU, program, compiled, items, random.nextLong());
        // This one compiles, so that collections are not spent on the compiler.
        check.run();
        if (Collector.interrupt(COLLECTIONS, items, random, check) > 0) interrupted++;
        if (program.features().form() == Form.LOOP) {
            loops++;
            if (CPU.usesInPlace(Program.make(compiled, new Inputs(items, 0, 0)).plain().body())) inPlace++;
        }
        passed++;
    }

    private void sumUp() {
        String finding = "%d programs from seed %d passed, %d with collections in mid-launch; %d of %d loops in place"
                .formatted(passed, FIRST_SEED, interrupted, inPlace, loops);
        System.out.println(finding);
        assumeTrue(PROGRAMS >= FEWEST_PROGRAMS, "too few programs to tell");
        assertTrue(2 * interrupted > passed && (2 * inPlace > loops || !CPU.sharesHeap()), finding);
    }
}
