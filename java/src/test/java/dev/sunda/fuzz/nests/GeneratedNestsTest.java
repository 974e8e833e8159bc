package dev.sunda.fuzz.nests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.GpuNests;
import dev.sunda.behaviour.harness.Javac;
import dev.sunda.behaviour.harness.MemoryLoader;
import dev.sunda.behaviour.harness.Oracle;
import dev.sunda.behaviour.harness.Snapshot;
import dev.sunda.fuzz.Dice;
import dev.sunda.fuzz.nests.Data.Recipe;
import dev.sunda.fuzz.nests.Data.Twist;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/**
 * Holds generated loop nests to the JVM. It runs {@code sunda.fuzz.programs} of them, with consecutive seeds from
 * {@code sunda.fuzz.seed}.
 */
@Tag("fuzz-devices")
@Tag("ptx-too")
@Tag("one-jdk")
@Tag("slow")
public final class GeneratedNestsTest {
    private static final int PROGRAMS = Integer.getInteger("sunda.fuzz.programs", 20);
    private static final long FIRST_SEED = Long.getLong("sunda.fuzz.seed", 1);
    private static final int BATCH = 25, ATTEMPTS = 6, FEWEST_PROGRAMS = 10;
    /** The iterations of the busiest loop, for each set of sizes in turn. */
    private static final int[] WORK = {20_000, 300, 300_000, 3000};
    /** A tile on a GPU needs three loops of 16 iterations. */
    private static final int TILED_WORK = 100_000, TILED_LENGTH = 17;
    private static final int[] SIMULATED_WORK = {20_000, 300, TILED_WORK};
    /** These follow each other at the same sizes, so a variant meets rows that it was not compiled for. */
    private static final List<Twist> TWISTS = List.of(Twist.NONE, Twist.RAGGED, Twist.ALIASED, Twist.BROKEN,
            Twist.ALIASED, Twist.BROKEN, Twist.ALIASED_AND_BROKEN);
    private static final int TWISTS_AT_MOST_WORK = 4;

    private int programs, launches, aliased, failed, failedInMidLaunch;
    /** How many nests have run in each way on a GPU. */
    private final Map<String, Integer> ways = new TreeMap<>();

    GeneratedNestsTest() {}

    @TestFactory
    Stream<DynamicTest> generatedNests() {
        return Stream.concat(tests(FIRST_SEED, PROGRAMS),
                Stream.of(DynamicTest.dynamicTest("what they have shown", this::sumUp)));
    }

    /** Runs each nest once on each device. */
    public static Stream<DynamicTest> nests(long firstSeed, int count) {
        return new GeneratedNestsTest().tests(firstSeed, count);
    }

    private Stream<DynamicTest> tests(long firstSeed, int count) {
        return IntStream.iterate(0, first -> first < count, first -> first + BATCH).boxed().flatMap(first -> {
            List<NestProgram> batch = LongStream.range(first, Math.min(first + BATCH, count))
                    .mapToObj(k -> new NestProgram(firstSeed + k)).toList();
            Map<String, String> sources = new HashMap<>();
            for (NestProgram program : batch) {
                sources.put(program.name, program.source());
                sources.put(program.tracedName(), program.tracedSource());
            }
            MemoryLoader loader = Javac.compile(sources);
            return batch.stream().flatMap(program ->
                    CaseSuite.onEveryDevice(program.name, device -> check(device, program, loader)));
        });
    }

    private void check(Device named, NestProgram program, MemoryLoader loader) {
        Dice dice = new Dice(program.name.hashCode());
        Device device = dice.oneIn(6) && named.sharesHeap() ? named.copying() : named;
        GpuNests.of(() -> checkAtEachSize(device, program, loader, dice)).stream()
                .map(way -> way.split(" ")[0]).distinct().forEach(way -> ways.merge(way, 1, Integer::sum));
        programs++;
    }

    private void checkAtEachSize(Device device, NestProgram program, MemoryLoader loader, Dice dice) {
        for (int work : device.isTooSlowForHeavyCases() ? SIMULATED_WORK : WORK) {
            Map<String, Integer> sizes = program.sizes(dice, work, work == TILED_WORK ? TILED_LENGTH : 1);
            for (Twist twist : work > WORK[0] ? TWISTS.subList(0, TWISTS_AT_MOST_WORK) : TWISTS) {
                for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
                    Recipe recipe = new Recipe(sizes, twist, dice.below(Integer.MAX_VALUE));
                    try {
                        if (launchUnlessItRaces(device, program, loader, recipe)) break;
                    } catch (AssertionError e) {
                        throw new AssertionError(
                                "%s%nwith %s of%n%s".formatted(e.getMessage(), recipe, program.source()), e);
                    }
                }
            }
        }
    }

    private boolean launchUnlessItRaces(Device device, NestProgram program, MemoryLoader loader, Recipe recipe) {
        Data traced = new Data(recipe);
        Case tracing = CaseSuite.call(Case.class, loader.load(program.tracedName()), "make", traced);
        if (recipe.isAliased() && !traced.shares) return false;
        Footprint footprint = new Footprint(tracing, traced);
        // An index or a length that is wrong may lead an item to another's elements.
        if (footprint.hasRace) {
            assertFalse(recipe.twist() == Twist.NONE && footprint.firstFailure < 0, "the generator wrote a race");
            return false;
        }
        Supplier<Case> factory = () -> {
            Data data = new Data(recipe);
            Case made = CaseSuite.call(Case.class, loader.load(program.name), "make", data);
            Case launch = footprint.firstFailure < 0
                    ? Case.of(made.items(), made.body(), data.operands.stream().filter(Objects::nonNull).toArray())
                    : Case.of(made.items(), made.body(), Snapshot.of(() -> footprint.byItem(data)));
            return program.allocates() ? launch.needingRoom() : launch;
        };
        if (tracing.items() == 0) Oracle.checkWhereverItRuns(device, factory);
        else Oracle.checkWhetherOrNotItThrows(device, factory);
        launches++;
        if (traced.shares) aliased++;
        if (footprint.firstFailure >= 0) failed++;
        if (footprint.firstFailure > 0) failedInMidLaunch++;
        return true;
    }

    private void sumUp() {
        String finding = "%d nests from seed %d passed in %d launches: %d aliased, %d failing, %d of those after item 0"
                .formatted(programs, FIRST_SEED, launches, aliased, failed, failedInMidLaunch);
        System.out.println(finding + (ways.isEmpty() ? "" : "; on a GPU " + ways));
        assumeTrue(PROGRAMS >= FEWEST_PROGRAMS, "too few nests to tell");
        assertTrue(aliased > programs && failedInMidLaunch > programs / 2 && 2 * failed < launches, finding);
        boolean hasGpu = Device.underTest().stream().anyMatch(device -> device.name().startsWith("ptx"));
        assertEquals(hasGpu, !ways.isEmpty(), "whether some had threads for their loops");
    }
}
