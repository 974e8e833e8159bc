package dev.sunda.behaviour.language;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.ints;
import static dev.sunda.behaviour.harness.Samples.rows;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.InEachWay;
import dev.sunda.behaviour.harness.Oracle;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicIntegerArray;
import org.junit.jupiter.api.Tag;

/** Items that leave the device after a store, and so must go on from where they stopped, with their frames intact. */
@Tag("behaviour")
@Tag("every-device")
@Tag("heap")
public class ResumingTest extends CaseSuite {
    private static final int N = 2003, RARE_ITEMS = 21;

    private static boolean rare(int i) {
        return i % 97 == 5;
    }

    /** Takes a lock, so it runs only on the JVM. */
    private static synchronized int onJvm(int v) {
        return v + 1;
    }

    static Case localsOfEveryTypeAndShape() {
        int[] in = ints(N), out = new int[N];
        long captured = -1L << 40;
        return Case.of(N, i -> {
            boolean z = i % 2 == 0;
            byte b = (byte) in[i];
            char c = (char) -i;
            short s = (short) (i * 300);
            int constant = 42, linear = 3 * i + 1, uniform = in[7];
            long l = captured * in[i];
            float f = i % 4 == 1 ? -0f : i / 3f;
            double d = i / 7.0;
            out[i] += 1;
            int h = rare(i) ? onJvm(i) : 0;
            h = mix(mix(mix(mix(mix(mix(h, z), b), c), s), constant), linear);
            out[i] += mix(mix(mix(mix(mix(h, uniform), l), f), d), captured);
        }, out).leaving(RARE_ITEMS);
    }

    static Case operandsWaitingOnTheStack() {
        double[] out = new double[N];
        return Case.of(N, i -> {
            out[i]++;
            out[i] += i * 0.5 + (i * 5_000_000_000L - i / 3f * (i + (rare(i) ? onJvm(i) : 2)));
        }, out).leaving(RARE_ITEMS);
    }

    static Case referencesInLocals() {
        int[][] rows = rows(N, row -> 2), other = rows(N, row -> 3);
        int[] flat = new int[N];
        return Case.of(N, i -> {
            int[][] grid = i % 2 == 0 ? rows : other;
            int[] row = grid[i], maybe = i % 3 == 0 ? null : flat;
            row[0]++;
            if (rare(i)) row[1] = onJvm(row[0]);
            if (maybe != null) maybe[i] += grid[i] == row ? row.length : -1;
        }, rows, other, flat).leaving(RARE_ITEMS);
    }

    static Case slotsThatHoldNothingYet() {
        long[] out = new long[N];
        return Case.of(N, i -> {
            long later;
            if (i % 2 == 0) {
                float dead = i;
                out[i] += (long) dead;
            } else {
                int[] dead = null;
                out[i] += dead == null ? 1 : 0;
            }
            later = rare(i) ? onJvm(i) : -i;
            out[i] += later;
        }, out).leaving(RARE_ITEMS);
    }

    /** The message shows the state that the item had. */
    static Case inTheMiddleOfNestedLoops() {
        int[] out = new int[N];
        return Case.throwing(N, i -> {
            int h = 0;
            for (int a = 0; a < 4; a++) {
                for (int b = 0; b < 2 + i % 3; b++) {
                    out[i] = out[i] * 3 + a;
                    if (i > 1000 && rare(i) && a >= i % 4 && b == 1) {
                        for (int rest = a; rest < 4; rest++) out[i] += rest * b;
                        throw new IllegalStateException(Integer.toString(mix(mix(h, a), b)));
                    }
                    h = mix(h, b);
                }
            }
            out[i] += h;
        }, out);
    }

    static Case storeLaterInTheLoopThanTheExit() {
        int[] out = new int[N];
        return Case.throwing(N, i -> {
            for (int k = 0; k < 4; k++) {
                if (i > 1000 && rare(i) && k == 2) throw new IllegalStateException(Integer.toString(out[i]));
                out[i] = out[i] * 3 + k + 1;
            }
        }, out);
    }

    static Case someLeaveBeforeTheirStoreAndSomeAfter() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            if (i % 2 == 0) out[i] += 3;
            int v = rare(i) ? onJvm(i) : 0;
            out[i] += v;
        }, out).leaving(RARE_ITEMS);
    }

    static class Base {
        int scale(int v) {
            return v * 2;
        }
    }

    static final class Worker extends Base {
        private final long[] out = new long[N];
        private final int failing;

        Worker(int failing) {
            this.failing = failing;
        }

        void run(int i) {
            long before = i * 11L;
            out[i] += 1;
            double result = 0.25 * i + middle(i, before);
            out[i] += (long) result + before;
        }

        private float middle(int i, long wide) {
            out[i] += 10;
            byte narrow = innermost(i);
            out[i] += 100 / (i - failing);
            return wide + narrow + super.scale(i) + scale(i);
        }

        private byte innermost(int i) {
            return (byte) (rare(i) ? onJvm(i) : i);
        }

        @Override
        int scale(int v) {
            return v * 3;
        }
    }

    static Case threeFramesDeep() {
        Worker worker = new Worker(-1);
        return Case.of(N, worker::run, worker.out).leaving(RARE_ITEMS);
    }

    static Case throwsInACallerAfterResuming() {
        Worker worker = new Worker(5 + 97 * 7);
        return Case.throwing(N, i -> worker.run(i), worker.out).leaving(RARE_ITEMS);
    }

    static Case lowerItemsFinishOnTheJvmBeforeAHigherOneThrows() {
        Worker worker = new Worker(5 + 97 * 7 + 1);
        return Case.throwing(N, i -> worker.run(i), worker.out).leaving(RARE_ITEMS);
    }

    static Case resumedItemThrowsBelowOneThatFailedOnTheDevice() {
        int[] empty = {}, out = new int[N];
        return Case.throwing(N, i -> {
            if (i == 104) out[i] = empty[0];
            out[i]++;
            if (rare(i)) out[i] += 7 / (onJvm(i) - 103);
        }, out).leaving(RARE_ITEMS);
    }

    static Case restOfTheItemUsesObjectsAndSwitches() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            out[i]++;
            if (!rare(i)) return;
            Object made = i % 2 == 0 ? new long[i % 3 + 1][2] : List.of(new StringBuilder("item ").append(i));
            int size = made instanceof long[][] grid ? grid.length : ((List<?>) made).get(0).toString().length();
            out[i] += switch (size) {
                case 1, 2 -> made.getClass() == long[][].class ? 10 : 20;
                case 8 -> 30;
                default -> size;
            };
        }, out).leaving(RARE_ITEMS);
    }

    static Case calleeCatchesAfterTheItemHasResumed() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            out[i]++;
            if (rare(i)) out[i] += parseOnJvm(i % 2 == 0 ? "12" : "twelve");
        }, out).leaving(RARE_ITEMS);
    }

    private static synchronized int parseOnJvm(String text) {
        try {
            return Integer.parseInt(text);
        } catch (NumberFormatException e) {
            return -1;
        }
    }

    private static synchronized void count(AtomicIntegerArray visits, int i) {
        visits.incrementAndGet(i);
    }

    @InEachWay
    void everyOneOfManyItemsLeavesAndHasEachEffectOnce(Device device) {
        List<AtomicIntegerArray> runs = new ArrayList<>();
        Oracle.checkWhereverItRuns(device, () -> {
            AtomicIntegerArray visits = new AtomicIntegerArray(30_000);
            runs.add(visits);
            int[] out = new int[visits.length()];
            return Case.of(out.length, i -> {
                if (i % 2 == 0) out[i]++;
                count(visits, i);
                out[i] += i;
            }, out);
        });
        AtomicIntegerArray launched = runs.get(1);
        for (int i = 0; i < launched.length(); i++) assertEquals(1, launched.get(i), "visits to an item");
    }

    static Case aCallerCatchesWhatTheResumedCalleeThrows() {
        Worker worker = new Worker(5 + 97 * 7);
        return Case.of(N, i -> {
            int readOnlyByTheHandler = i * 5;
            try {
                worker.run(i);
            } catch (ArithmeticException e) {
                worker.out[i] += readOnlyByTheHandler;
            }
        }, worker.out).leaving(RARE_ITEMS);
    }

    static Case beforeALongLoop() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            out[i]++;
            int rounds = rare(i) ? onJvm(200_000) : 3;
            for (int k = 0; k < rounds; k++) out[i] = mix(out[i], k);
        }, out).leaving(RARE_ITEMS);
    }

    static Case unsupportedCodeOnAPathThatThrowsAndCatchesLater() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            out[i]++;
            out[i] += i * 3 + throwsAndCatches(i);
        }, out).leaving(RARE_ITEMS);
    }

    private static int throwsAndCatches(int i) {
        if (!rare(i)) return 0;
        int before = onJvm(i);
        try {
            throw new IllegalStateException();
        } catch (IllegalStateException e) {
            return before;
        }
    }

    /** Rare items leave at the bottom, and the odd ones then throw. Only the frame at depth {@code catcher} catches. */
    private static double descend(int[] out, int i, int depth, int catcher) {
        out[i] = mix(out[i], depth);
        if (depth == 0) return rare(i) ? 100 / onJvm(i % 2 - 2) : 1;
        if (depth != catcher) return depth * 0.5 + descend(out, i, depth - 1, catcher);
        try {
            return descend(out, i, depth - 1, catcher);
        } catch (ArithmeticException e) {
            return -depth;
        }
    }

    /** More frames than the JVM is given at once. */
    static Case resultsAndExceptionsPassThroughHundredsOfFrames() {
        int[] out = new int[N];
        return Case.of(N, i -> out[i] += (int) descend(out, i, rare(i) ? 300 : 2, 120 + i / 97), out)
                .leaving(RARE_ITEMS);
    }

    static Case aTraceOfHundredsOfFrames() {
        int[] out = new int[N];
        return Case.throwing(N, i -> out[i] += (int) descend(out, i, rare(i) ? 300 : 2, -1), out).leaving(RARE_ITEMS);
    }
}
