package dev.sunda.fuzz;

import static dev.sunda.internal.auto.Routes.Way.ALONE;
import static dev.sunda.internal.auto.Routes.Way.CPU;
import static dev.sunda.internal.auto.Routes.Way.MOVING;
import static dev.sunda.internal.auto.Routes.Way.POOL;
import static dev.sunda.internal.auto.Routes.Way.TRIAL;

import dev.sunda.behaviour.harness.Device;
import dev.sunda.fuzz.Reference.Run;
import dev.sunda.internal.auto.Routes;
import dev.sunda.internal.auto.Routes.Way;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/**
 * Holds generated programs to the JVM with no device named and no strict mode. Each is sent along every route of
 * {@code auto}, while a {@link Neighbour} shares its data and, half of the time, a rival thread launches its lambda.
 * It takes the properties that {@link GeneratedProgramsTest} does.
 */
@Tag("fuzz-default")
@Tag("slow")
class DefaultSettingsTest {
    private static final int PROGRAMS = Integer.getInteger("sunda.fuzz.programs", 60);
    private static final long FIRST_SEED = Long.getLong("sunda.fuzz.seed", 1);

    /** The ways of the launches of each set of inputs. The first set meets every class. */
    private static final List<List<Way>> WAYS =
            List.of(List.of(CPU, POOL, MOVING, CPU), List.of(ALONE, MOVING, CPU), List.of(TRIAL, CPU, MOVING));

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final DeviceShare share = new DeviceShare(new Device("cpu"));

    @AfterEach
    void endThreads() {
        threads.shutdown();
    }

    @TestFactory
    Stream<DynamicTest> generatedPrograms() {
        Stream<DynamicTest> programs = Program.tests(FIRST_SEED, PROGRAMS, Purpose.DEFAULT_SETTINGS,
                (program, compiled) -> Stream.of(DynamicTest.dynamicTest("seed " + program.seed(),
                        () -> program.explaining(() -> Device.withProperty("sunda.objects", objects(program),
                                () -> share.count(() -> check(program, compiled)))))));
        // Some ways are the JVM's, and so are the programs that synchronise or always leave.
        return Stream.concat(programs, Stream.of(share.isAtLeast(0.3)));
    }

    /** Some collectors leave a user only the copy, so one program in three has it. */
    private static String objects(Program program) {
        return System.getProperty("sunda.objects", program.seed() % 3 == 0 ? "copy" : "auto");
    }

    /** Returns how many items it launched. */
    private long check(Program program, Class<?> compiled) {
        Features features = program.features();
        Random random = new Random(program.seed());
        int[] counts = {Reference.tellingCount(features, 400), 2 + random.nextInt(70), 100 + random.nextInt(200)};
        long launched = 0;
        for (int set = 0; set < (features.big() ? 1 : counts.length); set++) {
            Reference reference = new Reference(program, compiled, counts[set], random.nextLong());
            if (set == 0) reference.new Run().call.routes().get().compile();
            for (Way way : WAYS.get(set)) {
                boolean hasRival = random.nextBoolean();
                try {
                    check(reference, way, hasRival, random.nextLong());
                } catch (AssertionError e) {
                    throw new AssertionError("seed %d, %d items, %s%s: %s".formatted(
                            program.seed(), counts[set], way, hasRival ? " with a rival" : "", e.getMessage()), e);
                }
                launched += (hasRival ? 2L : 1L) * counts[set];
            }
            if (set == 0 && features.tallies()) {
                launched += reference.new Run().checkTallies(call -> call.routes().get().run(CPU, 0));
            }
        }
        return launched;
    }

    private void check(Reference reference, Way way, boolean hasRival, long seed) {
        Run run = reference.new Run(), rival = hasRival ? reference.new Run() : null;
        run.inputs.neighbour().during(threads, () -> {
            CompletableFuture<Void> other =
                    hasRival ? CompletableFuture.runAsync(() -> rival.launch(Call::make), threads) : null;
            run.launch(call -> call.routes().get().run(way, seed));
            if (hasRival) other.join();
        });
        run.check();
        if (hasRival) rival.check();
        Routes.awaitCompiler();
    }
}
