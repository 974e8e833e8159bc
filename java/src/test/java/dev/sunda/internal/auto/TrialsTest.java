package dev.sunda.internal.auto;

import static dev.sunda.behaviour.harness.Samples.filled;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.Usage;
import dev.sunda.internal.Native;
import dev.sunda.internal.device.DeviceKind;
import dev.sunda.internal.launch.Launcher;
import dev.sunda.internal.launch.Mode;
import dev.sunda.internal.launch.Settings;
import dev.sunda.internal.loader.NativeLibrary;
import dev.sunda.internal.threads.Background;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What {@code auto} does so that a device's launch never takes much longer than the JVM's would. */
class TrialsTest {
    private static final Settings ON_CPU = Settings.parse("auto", "false", "", "").on(DeviceKind.CPU);
    private static final Settings COPYING = ChosenByAuto.copyingIf(true, ON_CPU);
    private static final Device CPU = new Device("cpu");
    private static final long MILLISECOND = 1_000_000;

    @BeforeAll
    static void load() {
        NativeLibrary.load(true);
    }

    static final class Row {
        int runs;
    }

    private static int churn(int seed, int rounds) {
        for (int round = 0; round < rounds; round++) seed = seed * 1_664_525 + (seed >>> 13) + 1;
        return seed;
    }

    private static void awaitBackground() {
        CompletableFuture<Void> idle = new CompletableFuture<>();
        assertTrue(Background.start(() -> idle.complete(null)));
        idle.join();
    }

    private static Usage launch(Settings settings, int count, IntConsumer body) {
        return Usage.of(CPU, () -> Launcher.launch(settings, 0, count, body));
    }

    @Test
    void theJvmTakesWhatATrialHasNotBegunByItsDeadline() {
        int[] runs = new int[3_000_000], out = new int[runs.length];
        IntConsumer body = i -> out[i] = churn(i, 300) + runs[i]++;
        assertTrue(Launcher.offer(Mode.COMPILE, ON_CPU, 0, runs.length, body));
        Usage usage = launch(ON_CPU.within(MILLISECOND), runs.length, body);
        assertTrue(usage.items() < runs.length, usage::toString);
        assertEquals(runs.length, Arrays.stream(runs).filter(count -> count == 1).count());
    }

    /** At first, each item would take seconds. */
    @Test
    void aTrialOfFewItemsIsFirstRunWhereItCanBeStopped() {
        int[] rounds = {1 << 30, 1 << 30, 1 << 30, 1 << 30}, runs = new int[rounds.length], out = runs.clone();
        IntConsumer body = i -> {
            runs[i]++;
            out[i] = churn(i, rounds[i]);
        };
        assertTrue(Launcher.offer(Mode.COMPILE, ON_CPU, 0, runs.length, body));
        assertFalse(Launcher.offer(Mode.RUN, ON_CPU.within(20 * MILLISECOND), 0, runs.length, body));
        assertArrayEquals(new int[4], runs);

        Arrays.fill(rounds, 1000);
        assertEquals(4, launch(ON_CPU.within(60_000 * MILLISECOND), runs.length, body).items());
        assertArrayEquals(new int[] {1, 1, 1, 1}, runs);
        assertEquals(churn(3, 1000), out[3]);
    }

    /** The array is past the size that a rehearsal copies in a trial of 50 ms. */
    @Test
    void whereThatWouldCopyTooMuchItsItemsMustBeKnownToBeShort() {
        int items = 64 * Runtime.getRuntime().availableProcessors();
        int[] rounds = new int[items];
        byte[] large = new byte[210 << 20];
        IntConsumer open = i -> large[i] = (byte) churn(i, rounds[i]), brief = i -> large[i] = (byte) churn(i, 100);
        for (IntConsumer body : List.of(open, brief)) assertTrue(Launcher.offer(Mode.COMPILE, ON_CPU, 0, items, body));
        assertEquals(0, launch(ON_CPU.within(50 * MILLISECOND), items, open).items());
        assertEquals(0, launch(ON_CPU, items, open).items(), "as if that trial had seemed to win");
        boolean isTaken = false;
        // A busy machine may spend a trial's time before it begins.
        for (int tries = 0; tries < 100 && !isTaken; tries++) {
            isTaken = launch(ON_CPU.within(50 * MILLISECOND), items, brief).items() > 0;
        }
        assertTrue(isTaken);
    }

    @Test
    void aTrialEndsEvenWhileItCopiesObjects() {
        Row[] rows = filled(new Row[80_000], k -> new Row());
        IntConsumer body = i -> rows[i].runs++;
        assertTrue(Launcher.offer(Mode.COMPILE, COPYING, 0, 10, body));
        assertEquals(0, launch(COPYING.within(MILLISECOND / 10), 10, body).items());
        assertEquals(10, launch(COPYING, 10, body).items());
        assertEquals(20, Arrays.stream(rows).mapToInt(row -> row.runs).sum());
    }

    @Test
    void aTrialBoundsALaunchByTheLeadersTimeAndALeaderHasNoDeadline() {
        Policy policy = new Policy(Route.POOL.bit(), new Tuner.OfBody(), Price.ASKED);
        policy.noteCompileTime(30 * MILLISECOND);
        Settings brief = Auto.limit(ON_CPU, policy, Route.CPU, 5 * MILLISECOND, Route.POOL);
        assertTrue(brief.nanosLeft() <= 6 * MILLISECOND && (brief.bits() & Native.HURRIED) != 0);
        Settings lengthy = Auto.limit(ON_CPU, policy, Route.CPU, 100 * MILLISECOND, Route.POOL);
        assertTrue(lengthy.nanosLeft() <= 131 * MILLISECOND && (lengthy.bits() & Native.HURRIED) == 0);
        assertEquals(Long.MAX_VALUE, Auto.limit(ON_CPU, policy, Route.CPU, MILLISECOND, Route.CPU).nanosLeft());
    }

    @Test
    void aDeviceThatDidWellWithinALaunchMustStillWinATrial() {
        DeviceSelector selector = new DeviceSelector(Route.ALONE, new Tuner.OfBody());
        selector.nominate(Route.CPU, Route.POOL, 1000);
        assertEquals(List.of(Route.POOL, Route.CPU), List.of(selector.leader(), selector.next()));
        selector.record(Route.CPU, 10_000, 30 * MILLISECOND, false, Route.POOL.bit() | Route.CPU.bit());
        assertEquals(List.of(Route.POOL, Route.POOL), List.of(selector.leader(), selector.next()));
    }

    /** Launches until the device takes all the items, and returns how many launches it did not. */
    private static int launchesUntilReady(Settings settings, int count, IntConsumer body) {
        int misses = 0;
        while (launch(settings.forAuto(false, false), count, body).items() < count) {
            assertTrue(++misses < 5, "the kernel never comes");
            awaitBackground();
        }
        return misses;
    }

    /** A copy shows a new class before the launch. In place, an item meets it, and the JVM takes what is left. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aHurriedLaunchLeavesCompilingToTheBackground(boolean copies) {
        Settings settings = copies ? COPYING : ON_CPU;
        Object[] shapes = filled(new Object[1000], k -> (Object) k);
        int[] sums = new int[shapes.length];
        IntConsumer body = i -> sums[i] += shapes[i].hashCode();
        assertEquals(1, launchesUntilReady(settings, shapes.length, body));
        shapes[7] = 7L;
        assertEquals(1, launchesUntilReady(settings, shapes.length, body), "for a new class");
        int[] expected = new int[sums.length];
        Arrays.setAll(expected, k -> 4 * k);
        assertArrayEquals(expected, sums);
    }

    @Test
    void soDoesOneThatNeedsAnotherVariant() {
        int width = Integer.parseInt("3");
        int[] runs = new int[3000], out = new int[runs.length];
        int misses = launchesUntilReady(ON_CPU, runs.length, i -> out[i] = i / width + i % width + runs[i]++);
        assertEquals(2, misses);
        assertEquals(runs.length, Arrays.stream(runs).filter(count -> count == 3).count());
    }
}
