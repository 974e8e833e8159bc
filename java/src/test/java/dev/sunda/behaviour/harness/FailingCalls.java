package dev.sunda.behaviour.harness;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.sunda.OffloadException;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** Repeats a launch on the simulator with each of its driver calls failing in turn. */
public final class FailingCalls {
    /** If it is true, {@link Oracle} does this to every launch on {@code ptx}. */
    public static final String PROPERTY = "sunda.test.failingCalls";

    /** A launch fails in a sample of its calls, but in no fewer than this, if all would take over so many items. */
    private static final int SMALLEST_SAMPLE = 16, MAX_ITEMS = 1 << 20;
    /** A pool may grow after a failure, but only a leak grows each time that the same call fails. */
    private static final int ROUNDS_TO_TELL_A_LEAK = 4;
    /** These only give something back, so the launch may succeed. Pushing the context comes before each free. */
    private static final Pattern RELEASES = Pattern.compile(".*(Free|Destroy|Unload|CtxPop|CtxPush).*");

    static boolean areWantedOn(Device device) {
        return Boolean.getBoolean(PROPERTY) && device.name().startsWith("ptx");
    }

    /**
     * @param checkedLaunch launches on fresh arrays, from this thread. If the outcome is not the JVM's it throws an
     *     {@link AssertionError}, whose cause is what the launch threw.
     */
    public static void inTurn(int items, Runnable checkedLaunch) {
        Simulator.watch(0);
        checkedLaunch.run();
        for (long call : sample(Simulator.calls(), items)) {
            try {
                checkFor(call, checkedLaunch);
            } catch (AssertionError e) {
                throw new AssertionError("with driver call " + call + " failing: " + e.getMessage(), e);
            }
        }
    }

    private static List<Long> sample(long calls, int items) {
        List<Long> all = LongStream.rangeClosed(1, calls).boxed().collect(Collectors.toList());
        Collections.shuffle(all, new Random(calls));
        return all.stream().limit(Math.max(SMALLEST_SAMPLE, MAX_ITEMS / Math.max(items, 1))).sorted().toList();
    }

    private static void checkFor(long call, Runnable checkedLaunch) {
        Map<String, Long> before = liveResources();
        for (int round = 1; ; round++) {
            launchFailing(call, checkedLaunch);
            assertFalse(Simulator.hasContext(), "the launch left its context current");
            checkedLaunch.run();
            Map<String, Long> earlier = before, now = liveResources();
            if (now.keySet().stream().allMatch(kind -> now.get(kind) <= earlier.get(kind))) return;
            assertTrue(round < ROUNDS_TO_TELL_A_LEAK, () -> "a leak, from " + earlier + " to " + now);
            before = now;
        }
    }

    private static void launchFailing(long call, Runnable checkedLaunch) {
        AssertionError mismatch = null;
        String symbol;
        Simulator.watch(call);
        try {
            checkedLaunch.run();
        } catch (AssertionError e) {
            mismatch = e;
        } finally {
            symbol = Simulator.failedCall();
            Simulator.watch(0);
        }
        // Chunks are sized by the clock, so this launch may have made fewer calls than the one that was counted.
        if (mismatch == null) {
            assertTrue(symbol == null || RELEASES.matcher(symbol).matches(), symbol + " failed, and nothing was thrown");
        } else if (!(mismatch.getCause() instanceof OffloadException thrown
                && thrown.getMessage().contains(symbol + " failed with CUDA_ERROR_UNKNOWN"))) {
            throw new AssertionError("no exception names " + symbol + ": " + mismatch.getMessage(), mismatch);
        }
    }

    private static Map<String, Long> liveResources() {
        Map<String, Long> live = new HashMap<>();
        Simulator.report().lines().forEach(line -> {
            assertFalse(line.startsWith("violation "), line);
            if (line.startsWith("leaked_")) live.put(line.split(" ")[0], Long.valueOf(line.split(" ")[1]));
        });
        return live;
    }

    private FailingCalls() {}
}
