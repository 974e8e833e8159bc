package dev.sunda.fuzz;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.Javac;
import dev.sunda.behaviour.harness.MemoryLoader;
import dev.sunda.behaviour.harness.Oracle;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Holds generated programs to the JVM. It runs {@code sunda.fuzz.programs} of them, with consecutive seeds from
 * {@code sunda.fuzz.seed}.
 */
public final class GeneratedProgramsTest {
    private static final int PROGRAMS = Integer.getInteger("sunda.fuzz.programs", 40);
    private static final long FIRST_SEED = Long.getLong("sunda.fuzz.seed", 1);
    private static final int BATCH = 50;

    /**
     * Each launch captures other values, and so takes other uniform branches. The first meets every class, which saves
     * compiling again.
     */
    private static final int[] ITEM_COUNTS = {203, 1, 7, 16, 33, 64, 65, 100, 131, 256, 1500};

    GeneratedProgramsTest() {}

    @TestFactory
    Stream<DynamicTest> generatedPrograms() {
        return programs(FIRST_SEED, PROGRAMS);
    }

    /** It divides by a constant zero, and the one path that avoids the division is not compiled. */
    @TestFactory
    Stream<DynamicTest> aProgramThatNoItemCanFinishOnADevice() {
        return programs(312141, 1);
    }

    public static Stream<DynamicTest> programs(long firstSeed, int count) {
        return IntStream.iterate(0, first -> first < count, first -> first + BATCH).boxed().flatMap(first -> {
            List<Program> batch = IntStream.range(first, Math.min(first + BATCH, count))
                    .mapToObj(k -> Program.generate(firstSeed + k))
                    .toList();
            MemoryLoader loader =
                    Javac.compile(batch.stream().collect(Collectors.toMap(Program::name, Program::source)));
            return batch.stream().flatMap(program -> CaseSuite.onEveryDevice(
                    "seed " + program.seed(), device -> check(device, program, loader.load(program.name()))));
        });
    }

    private static Case make(Program program, Class<?> compiled, Inputs inputs) {
        Case made = CaseSuite.call(Case.class, compiled, "make", inputs);
        return program.features().objects() || program.features().recurs() ? made.needingRoom() : made;
    }

    private static boolean othersAllThrow(Case run, int leaver) {
        return IntStream.range(0, run.items()).filter(item -> item != leaver).allMatch(item -> {
            try {
                run.body().accept(item);
                return false;
            } catch (RuntimeException | Error thrown) {
                return true;
            }
        });
    }

    private static void check(Device device, Program program, Class<?> compiled) {
        Random seeds = new Random(program.seed());
        for (int items : ITEM_COUNTS) {
            long seed = seeds.nextLong();
            Inputs drawn = new Inputs(items, seed);
            Supplier<Case> factory = () -> make(program, compiled, new Inputs(items, seed));
            boolean leaves = program.features().leaves() && drawn.leaver() >= 0;
            try {
                if (program.features().leaves() && othersAllThrow(factory.get(), drawn.leaver())) {
                    // If the compiler can tell as much, every path is handed back, and the lambda is the JVM's.
                    Oracle.checkWhereverItRuns(device, factory);
                } else if (program.features().catches()) {
                    // Outside strict mode, items that catch often enough move their whole lambda to the JVM.
                    if (leaves) Oracle.checkWhereverItRuns(device, factory);
                    else Oracle.checkWhetherOrNotItThrows(device, () -> factory.get().handingBack(items));
                } else {
                    Oracle.checkWhetherOrNotItThrows(device, leaves ? () -> factory.get().leaving(1) : factory);
                }
            } catch (AssertionError e) {
                throw new AssertionError("%s%nRepeat with -Dsunda.fuzz.seed=%d -Dsunda.fuzz.programs=1%n%s"
                        .formatted(e.getMessage(), program.seed(), program.listing()), e.getCause());
            }
        }
    }
}
