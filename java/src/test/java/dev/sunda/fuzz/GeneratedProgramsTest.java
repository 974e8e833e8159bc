package dev.sunda.fuzz;

import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.OnEveryDevice;
import dev.sunda.behaviour.harness.Oracle;
import dev.sunda.behaviour.harness.PlainLoop;
import dev.sunda.fuzz.Features.Form;
import dev.sunda.fuzz.Features.Leaving;
import dev.sunda.fuzz.Reference.Run;
import dev.sunda.fuzz.writer.Operators;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/**
 * Holds generated programs to the JVM, on named devices. It runs {@code sunda.fuzz.programs} of them, with consecutive
 * seeds from {@code sunda.fuzz.seed}.
 */
@Tag("every-device")
@Tag("fuzz-devices")
@Tag("one-jdk")
@Tag("slow")
public final class GeneratedProgramsTest {
    private static final int PROGRAMS = Integer.getInteger("sunda.fuzz.programs", 40);
    private static final long FIRST_SEED = Long.getLong("sunda.fuzz.seed", 1);

    /**
     * Each launch captures other values, and so takes other uniform branches. The first meets every class, which saves
     * compiling again.
     */
    private static final int[] ITEM_COUNTS = {203, 1, 7, 16, 33, 64, 65, 100, 131, 256, 1500};

    /** A big kernel's frame is soon larger than this. */
    private static final int SMALL_STACK_BYTES = 512 << 10;

    GeneratedProgramsTest() {}

    @TestFactory
    Stream<DynamicTest> generatedPrograms() {
        return programs(FIRST_SEED, PROGRAMS, Device.inEachWay());
    }

    /** It divides by a constant zero, and the one path that avoids the division is not compiled. */
    @OnEveryDevice
    void aProgramThatNoItemCanFinishOnADevice(Device device) {
        Oracle.checkWhereverItRuns(device, () -> {
            int[] out = new int[100];
            return Case.of(out.length, i -> {
                int zero = 0;
                if (i == 0) Thread.yield();
                out[i] = i == 0 ? 1 : i / zero;
            }, out);
        });
    }

    /** Runs each program once on each device. */
    public static Stream<DynamicTest> programs(long firstSeed, int count) {
        return programs(firstSeed, count, Device.underTest());
    }

    /** @param devices those for the programs with objects */
    private static Stream<DynamicTest> programs(long firstSeed, int count, List<Device> devices) {
        Map<Device, DeviceShare> shares = new LinkedHashMap<>();
        devices.forEach(device -> shares.put(device, new DeviceShare(device)));
        Stream<DynamicTest> programs = Program.tests(firstSeed, count, Purpose.NAMED_DEVICES, (program, compiled) ->
                CaseSuite.on(program.features().objects() ? devices : Device.underTest(), "seed " + program.seed(),
                        device -> program.explaining(() -> {
                            if (isPlainLoop(program.features())) checkLoops(device, program, compiled);
                            else shares.get(device).count(() -> checkCalls(device, program, compiled));
                        })));
        return Stream.concat(programs,
                devices.stream().filter(Device::compiles).map(device -> shares.get(device).isAtLeast(0.4)));
    }

    /** Checks one launch, on the inputs of this seed. */
    static void check(Device device, Program program, Class<?> compiled, int items, long seed) {
        if (isPlainLoop(program.features())) checkLoop(device, program.features(), compiled, items, seed);
        else checkCall(device, program, compiled, items, seed);
    }

    /** Whether it is one launch, of which {@link Oracle} can tell how many items may be handed back. */
    private static boolean isPlainLoop(Features features) {
        return features.form() == Form.LOOP && !features.draws() && !features.big()
                && (features.leaving() == Leaving.NO_ITEM || features.leaving() == Leaving.ONE_ITEM);
    }

    private static boolean othersAllThrow(Case run, int leaver) {
        return IntStream.range(0, run.items())
                .allMatch(item -> item == leaver || PlainLoop.thrownBy(() -> run.body().accept(item)) != null);
    }

    private static void checkLoops(Device device, Program program, Class<?> compiled) {
        Random seeds = new Random(program.seed());
        for (int items : ITEM_COUNTS) checkLoop(device, program.features(), compiled, items, seeds.nextLong());
    }

    private static void checkLoop(Device device, Features features, Class<?> compiled, int items, long seed) {
        int leaver = new Inputs(items, seed, 0).leaver();
        // Besides room, a first launch may lack a path, since any program may be large enough to be pruned.
        Supplier<Case> factory = () -> Program.make(compiled, new Inputs(items, seed, 0)).plain().needingRoom();
        boolean mayLeave = features.leaving() == Leaving.ONE_ITEM, leaves = mayLeave && leaver >= 0;
        if (mayLeave && othersAllThrow(factory.get(), leaver)) {
            // If the compiler can tell as much, every path is handed back, and the lambda is the JVM's.
            Oracle.checkWhereverItRuns(device, factory);
        } else if (features.catches()) {
            // Outside strict mode, items that catch often enough move their whole lambda to the JVM.
            if (leaves) Oracle.checkWhereverItRuns(device, factory);
            else Oracle.checkWhetherOrNotItThrows(device, () -> factory.get().handingBack(items));
        } else {
            Oracle.checkWhetherOrNotItThrows(device, leaves ? () -> factory.get().leaving(1) : factory);
        }
    }

    /** Returns how many items it launched. */
    private static long checkCalls(Device device, Program program, Class<?> compiled) {
        Features features = program.features();
        boolean isHeavy = features.big() || features.tallies();
        assumeFalse(isHeavy && device.isTooSlowForHeavyCases(), "too slow for a simulator");
        Random random = new Random(program.seed());
        int telling = Reference.tellingCount(features, 203);
        int[] counts = isHeavy
                ? new int[] {telling}
                : new int[] {telling, 1 + random.nextInt(70), 250 + random.nextInt(20), telling + random.nextInt(300)};
        return IntStream.of(counts).mapToLong(n -> checkCall(device, program, compiled, n, random.nextLong())).sum();
    }

    private static long checkCall(Device device, Program program, Class<?> compiled, int items, long seed) {
        Features features = program.features();
        // A named device may refuse a big kernel, and detours and operators may leave it.
        boolean strict = features.leaving() == Leaving.NO_ITEM && !features.draws() && !features.big()
                && !program.source().contains(Operators.LEAVING);
        Run run = new Reference(program, compiled, items, seed).new Run();
        long[] launched = {items};
        try {
            device.select(strict, () -> {
                if (features.big()) onSmallStack(() -> run.launch(Call::make));
                else run.launch(Call::make);
            });
            run.check();
            if (features.tallies()) device.select(strict, () -> launched[0] += run.checkTallies(Call::make));
        } catch (AssertionError e) {
            throw new AssertionError(items + " items on " + device + ": " + e.getMessage(), e);
        }
        return launched[0];
    }

    private static void onSmallStack(Runnable launch) {
        CompletableFuture.runAsync(launch, work -> new Thread(null, work, "small", SMALL_STACK_BYTES).start()).join();
    }
}
