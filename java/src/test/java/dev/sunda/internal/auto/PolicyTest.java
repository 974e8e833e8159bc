package dev.sunda.internal.auto;

import static dev.sunda.internal.auto.Route.ALONE;
import static dev.sunda.internal.auto.Route.CPU;
import static dev.sunda.internal.auto.Route.POOL;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.internal.device.DeviceKind;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The policy of {@code auto} against models of machines, whose clock is the sum of the times that they give. */
class PolicyTest {
    private static final Route PTX = Route.of(DeviceKind.PTX);

    private static final long MILLISECOND = 1_000_000;

    /** The tuner has finished once the CPU has run for so long, and compiles until the JVM has. */
    private long tunedAfter, compilesUntil;

    private final Tuner tuner = new Tuner() {
        @Override
        public boolean isUnfinished() {
            return spent.getOrDefault(CPU, 0L) < tunedAfter;
        }

        @Override
        public boolean isCompiling() {
            return spent.getOrDefault(POOL, 0L) < compilesUntil;
        }
    };

    private final Policy policy = new Policy(ALONE.bit() | POOL.bit(), tuner, Price.ASKED);
    private final Map<Route, Long> spent = new HashMap<>();

    private interface Machine {
        double nanos(Route route, int items);
    }

    /** Two cores, and a CPU device that takes so many times the pool's time. */
    private static Machine machine(double nanosPerItem, double deviceFactor) {
        return (route, items) -> route == ALONE ? 50 + items * nanosPerItem
                : route == POOL ? 4_000 + items * nanosPerItem / 2
                : 2_000 + items * nanosPerItem / 2 * deviceFactor;
    }

    /** Returns the mean time of a launch. */
    private double run(Policy policy, Machine machine, int items, int launches) {
        long total = 0;
        for (int launch = 0; launch < launches; launch++) {
            DeviceSelector selector = policy.selector(items);
            Route route = selector.choose(policy.openRoutes(items), policy.fallback());
            long nanos = (long) machine.nanos(route, items);
            selector.record(route, items, nanos, false, policy.openRoutes(items));
            policy.spend(nanos);
            if (policy.claimCompile(0, true)) {
                policy.endCompile(true);
            }
            spent.merge(route, nanos, Long::sum);
            total += nanos;
        }
        return (double) total / launches;
    }

    private double run(Machine machine, int items, int launches) {
        return run(policy, machine, items, launches);
    }

    private void assertNear(Route best, Machine machine, int items, double factor) {
        double ratio = run(machine, items, 20_000) / machine.nanos(best, items);
        assertTrue(ratio <= factor, () -> items + " items take " + ratio + " times as long as on " + best);
    }

    @Test
    void launchesThatNoDeviceCouldQuickenNeverEarnACompilation() {
        run(machine(1, 0.1), 10, 300_000);
        assertEquals(Policy.Stage.UNEARNED, policy.stage());
        assertEquals(Set.of(ALONE), spent.keySet());
    }

    @Test
    void aCompilationIsGrantedOnceAndCostsMoreWhileTheLibraryIsNotLoaded() {
        policy.spend(Price.ASKED.later() - MILLISECOND);
        assertFalse(policy.claimCompile(0, true));
        assertFalse(policy.claimCompile(MILLISECOND, false));
        assertTrue(policy.claimCompile(MILLISECOND, true));
        assertFalse(policy.claimCompile(1000 * MILLISECOND, true));
        assertFalse(CPU.isIn(policy.openRoutes(1000)));
        policy.endCompile(true);
        assertTrue(CPU.isIn(policy.openRoutes(1000)));
    }

    @Test
    void aRefusedBodyIsTriedAgainEverMoreSeldom() {
        int attempts = 0;
        for (int launch = 0; launch < 100_000; launch++) {
            policy.spend(10 * MILLISECOND);
            if (policy.claimCompile(0, true)) {
                attempts++;
                policy.endCompile(false);
            }
        }
        assertEquals(10, attempts);
        assertFalse(CPU.isIn(policy.openRoutes(1000)));
    }

    @Test
    void eachSizeOfOneBodyFindsItsOwnRoute() {
        Machine fixedCopies = (route, items) -> machine(2, 0.1).nanos(route, items) + (route == CPU ? 500_000 : 0);
        Map<Integer, Route> best = Map.of(10, ALONE, 1_000, ALONE, 100_000, POOL, 10_000_000, CPU);
        for (int round = 0; round < 500; round++) {
            best.keySet().stream().sorted().forEach(items -> run(fixedCopies, items, 10));
        }
        best.forEach((items, route) -> assertEquals(route, policy.selector(items).leader(), items + " items"));
    }

    @ParameterizedTest
    @ValueSource(doubles = {0.05, 0.8, 1, 1.2, 15, 300})
    void trialsCostAFewPercentAtAnySizeWhateverTheDevice(double deviceFactor) {
        Machine machine = machine(3, deviceFactor);
        for (int items = 10_000_000; items >= 10; items /= 10) {
            Route best = ALONE;
            for (Route route : new Route[] {POOL, CPU}) {
                best = machine.nanos(route, items) < machine.nanos(best, items) ? route : best;
            }
            run(machine, items, 1_000);
            double ratio = run(machine, items, 100_000) / machine.nanos(best, items);
            assertTrue(ratio < 1.04, items + " items take " + ratio + " times as long as on " + best);
        }
    }

    @Test
    void aSlowDeviceIsTriedOnlyOnceInAProgramOfAFewHundredLongLaunches() {
        Machine machine = machine(3, 15);
        run(machine, 10_000_000, 500);
        assertEquals((long) machine.nanos(CPU, 10_000_000), spent.get(CPU));
    }

    @ParameterizedTest
    @ValueSource(ints = {50_000, 500_000, 5_000_000})
    void codeThatWinsOnlyOnceItIsTunedLeadsWithinHalfASecond(int items) {
        tunedAfter = 50 * MILLISECOND;
        Machine tuning = (route, count) -> machine(3, tuner.isUnfinished() ? 2 : 0.2).nanos(route, count);
        double elapsed = 0;
        while (elapsed < 500 * MILLISECOND) elapsed += run(tuning, items, 1);
        assertEquals(CPU, policy.selector(items).leader());
    }

    @ParameterizedTest
    @ValueSource(doubles = {1.01, 1.3, 2, 15})
    void aLoserThatIsTunedForEverSoonCostsAsLittleAsAnother(double deviceFactor) {
        tunedAfter = Long.MAX_VALUE;
        Machine machine = machine(3, deviceFactor);
        run(machine, 500_000, 5_000);
        assertNear(POOL, machine, 500_000, 1.03);
    }

    @Test
    void noTrialRunsWhileTheTunerCompiles() {
        compilesUntil = 100 * MILLISECOND;
        run(machine(3, 0.2), 500_000, 100);
        assertFalse(spent.containsKey(CPU));
        run(machine(3, 0.2), 500_000, 100);
        assertEquals(CPU, policy.selector(500_000).leader());
    }

    @Test
    void theJvmWinsBackOnceItHasWarmedUp() {
        Machine warm = machine(3, 2);
        Machine warming = (route, items) ->
                warm.nanos(route, items) * (route != CPU && spent.getOrDefault(POOL, 0L) < 60 * MILLISECOND ? 8 : 1);
        run(warming, 1_000_000, 4);
        assertEquals(CPU, policy.selector(1_000_000).leader());
        run(warming, 1_000_000, 600);
        assertEquals(POOL, policy.selector(1_000_000).leader());
    }

    @Test
    void theRouteFollowsItemsWhoseCostChanges() {
        for (int turn = 0; turn < 2; turn++) {
            run(machine(1, 0.2), 100, 500_000);
            assertEquals(ALONE, policy.selector(100).leader());
            run(machine(10_000, 0.2), 100, 1_000);
            assertEquals(CPU, policy.selector(100).leader());
            run(machine(10_000, 3), 100, 2_000);
            assertEquals(POOL, policy.selector(100).leader());
        }
    }

    @ParameterizedTest
    @ValueSource(doubles = {0.7, 1.4})
    void noiseDoesNotKeepTheWrongRouteInTheLead(double deviceFactor) {
        Random random = new Random(1);
        Machine quiet = machine(3, deviceFactor);
        Machine noisy = (route, items) ->
                quiet.nanos(route, items) * (1 + 0.4 * random.nextDouble() + (random.nextInt(10) == 0 ? 3 : 0));
        double meanNoise = 1.5;
        assertNear(deviceFactor < 1 ? CPU : POOL, noisy, 1_000_000, 1.05 * meanNoise);
    }

    @Test
    void aTrialIsNotJudgedByALaunchThatCompiled() {
        DeviceSelector selector = new DeviceSelector(POOL, tuner);
        int open = POOL.bit() | CPU.bit();
        selector.record(POOL, 1000, 2 * MILLISECOND, false, open);
        selector.record(selector.next(), 1000, 40 * MILLISECOND, true, open);
        selector.record(selector.next(), 1000, MILLISECOND, false, open);
        assertEquals(CPU, selector.leader());
    }

    @Test
    void aLongLaunchAmongBriefOnesSuspendsTheExpectationOfBrevity() {
        DeviceSelector selector = new DeviceSelector(Route.ALONE, tuner);
        LongConsumer runFor = nanos -> LongStream.range(0, nanos / 500)
                .forEach(launch -> selector.record(Route.ALONE, 100, 500, false, Route.ALONE.bit()));
        assertFalse(selector.isSmallLaunch(100));
        runFor.accept(MILLISECOND);
        assertTrue(selector.isSmallLaunch(100));
        selector.record(Route.ALONE, 100, MILLISECOND, false, Route.ALONE.bit());
        runFor.accept(5 * MILLISECOND);
        assertFalse(selector.isSmallLaunch(100));
        runFor.accept(5 * MILLISECOND);
        assertTrue(selector.isSmallLaunch(100));
    }

    @Test
    void aGpuIsSoughtOnceAndOnlyForLongLaunchesThatCouldPayForTheirCopies() {
        run(machine(3, 0.5), 50_000, 100_000);
        assertFalse(policy.claimGpuSearch(50_000));
        int items = 10_000_000;
        run(machine(3, 0.5), items, 20);
        assertFalse(policy.claimGpuSearch(items));
        run(machine(3, 0.5), items, 200);
        assertTrue(policy.claimGpuSearch(items));
        assertFalse(policy.claimGpuSearch(items));
        assertTrue(policy.isWorthMoving(items, 4L * items));
        assertFalse(policy.isWorthMoving(items, 48L * items));
    }

    @Test
    void strictModeChoosesAmongCompiledDevicesAndGivesUpOneThatCloses() {
        Policy strict = new Policy(0, tuner, Price.ASKED);
        Machine machine = (route, items) -> items * (route == PTX ? 2 : route == CPU ? 20 : 1);
        strict.admit(1_000_000, PTX);
        run(strict, machine, 10, 1000);
        run(strict, machine, 1_000_000, 1000);
        assertEquals(Set.of(CPU, PTX), spent.keySet());
        DeviceSelector selector = strict.selector(1_000_000);
        assertEquals(PTX, selector.leader());
        assertEquals(CPU, selector.choose(CPU.bit(), strict.fallback()));
        assertEquals(CPU, selector.leader());
    }
}
