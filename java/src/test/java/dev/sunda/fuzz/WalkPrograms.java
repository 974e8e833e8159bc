package dev.sunda.fuzz;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Javac;
import dev.sunda.behaviour.harness.MemoryLoader;
import dev.sunda.behaviour.harness.Oracle;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;

/** Holds {@link WalkProgram}s to the JVM. */
public final class WalkPrograms {
    private static final int[] ITEM_COUNTS = {37, 203, 1400};

    public static Stream<DynamicTest> programs(long firstSeed, int count) {
        List<WalkProgram> programs = LongStream.range(firstSeed, firstSeed + count).mapToObj(WalkProgram::new).toList();
        MemoryLoader loader =
                Javac.compile(programs.stream().collect(Collectors.toMap(WalkProgram::name, WalkProgram::source)));
        return programs.stream().flatMap(program -> CaseSuite.onEveryDevice(program.name(), device -> {
            SplittableRandom seeds = new SplittableRandom(program.name().hashCode());
            for (int items : ITEM_COUNTS) {
                long seed = seeds.nextLong();
                try {
                    Oracle.checkWhetherOrNotItThrows(
                            device, () -> CaseSuite.call(Case.class, loader.load(program.name()), "make", items, seed));
                } catch (AssertionError e) {
                    throw new AssertionError(
                            "%s%nwith seed %d of%n%s".formatted(e.getMessage(), seed, program.source()), e);
                }
            }
        }));
    }

    private WalkPrograms() {}
}
