package dev.sunda.behaviour.data;

import static dev.sunda.behaviour.harness.Hash.mix;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import java.time.LocalDate;
import org.junit.jupiter.api.Tag;

/** What dies within an iteration or a call gives its room back, and nothing else does. */
@Tag("behaviour")
@Tag("every-device")
@Tag("heap")
class ScratchTest extends CaseSuite {
    private static final int N = 67;

    private static int[] ramp(int length, int first) {
        int[] values = new int[length];
        for (int k = 1; k < length; k++) values[k] = values[k - 1] + first + k;
        return values;
    }

    private static int lastOfARamp(int length, int first) {
        return ramp(length, first)[length - 1];
    }

    static Case aThousandTurnsNeedTheRoomOfOne() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            for (int turn = 0; turn < 1000; turn++) out[i] += lastOfARamp(1 + (i + turn) % 5, turn);
        }, out);
    }

    static Case aLoopOverDates() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            LocalDate first = LocalDate.of(1990 + i, 1 + i % 12, 28);
            for (int day = 0; day < 400; day++) out[i] = mix(out[i], first.plusDays(day).getDayOfMonth());
        }, out).handingBack(N / 2);
    }

    static Case anArrayOutlivesItsTurnInALocal() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            int[] kept = ramp(2 + i % 3, i);
            for (int turn = 0; turn < 6; turn++) {
                int[] next = ramp(2 + (i + turn) % 4, kept[1]);
                if ((i + turn) % 3 == 0) kept = next;
                out[i] = mix(mix(out[i], next[next.length - 1]), kept[kept.length - 1]);
            }
        }, out).needingRoom();
    }

    private static void keepInto(int[][] shelf, int turn, int seed) {
        int[] values = ramp(2 + seed % 3, seed);
        if (seed % 2 == 0) shelf[turn % shelf.length] = values;
    }

    static Case anArrayOutlivesItsCallInAnother() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            int[][] shelf = new int[2 + i % 2][];
            for (int turn = 0; turn < 5; turn++) keepInto(shelf, turn, i + turn);
            for (int[] values : shelf) out[i] = mix(out[i], values == null ? -1 : values[values.length - 1]);
        }, out).needingRoom();
    }

    static Case anArrayOutlivesItsItem() {
        int[][] out = new int[N][];
        return Case.of(N, i -> {
            for (int turn = 0; turn < 5; turn++) {
                int[] values = ramp(2 + (i + turn) % 3, turn);
                if (turn == i % 5) out[i] = values;
            }
        }, (Object) out).needingRoom();
    }

    static Case aLargeArrayStartsAtZeroForEachItem() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            boolean[] isComposite = new boolean[20_000 + i];
            for (int k = 2 + i % 3; k < isComposite.length; k += 97) isComposite[k] = true;
            for (int k = 0; k < 500; k++) out[i] = mix(out[i], isComposite[k]);
        }, out).needingRoom();
    }

    record Link(int value, Link next) {}

    static Case aRareItemOutgrowsItsObjectsAndThenItsElements() {
        int[] out = new int[20_000];
        return Case.of(out.length, i -> {
            Link chain = null;
            for (int k = i == 777 ? 100 : 2; k > 0; k--) chain = new Link(k, chain);
            int[] sums = new int[i == 777 ? 300 : 2];
            for (; chain != null; chain = chain.next) sums[chain.value % sums.length] += chain.value;
            out[i] = sums[1];
        }, out);
    }

    static Case anItemThatOutgrowsItsRoomBeforeAnyEffectStaysOnTheDevice() {
        int[] out = new int[4099];
        return Case.of(out.length, i -> out[i] = lastOfARamp(i == 3000 ? 20_000 : 1 + i % 3, i), out);
    }
}
