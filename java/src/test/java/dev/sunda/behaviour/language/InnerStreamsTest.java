package dev.sunda.behaviour.language;

import static dev.sunda.behaviour.harness.Samples.ints;
import static dev.sunda.behaviour.harness.Samples.rows;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

/** A sequential stream inside an item. */
@Tag("behaviour")
@Tag("every-device")
class InnerStreamsTest extends CaseSuite {
    private static final int N = 203;

    static Case filtersMapsAndSumsARange() {
        int[] in = ints(N + 9), out = new int[N];
        return Case.of(N, i -> out[i] = IntStream.range(0, i % 9).filter(k -> k != 3).map(k -> in[i + k]).sum(), out);
    }

    static Case averagesAndBoundsARow() {
        int[][] rows = rows(N, row -> row % 7);
        double[] out = new double[N];
        return Case.of(N, i -> out[i] = Arrays.stream(rows[i]).average().orElse(-1)
                + Arrays.stream(rows[i]).max().orElse(0), out).needingRoom();
    }

    static Case stopsAtTheFirstMatch() {
        int[] visits = new int[N], out = new int[N];
        return Case.of(N, i -> out[i] = IntStream.range(2, i).anyMatch(k -> ++visits[i] > 0 && i % k == 0) ? 1 : 0,
                out, visits).needingRoom();
    }

    static Case countsInAList() {
        List<String> words = Arrays.asList("a", "bb", "ccc", "", "dddd");
        long[] out = new long[N];
        return Case.of(N, i -> out[i] = words.stream().filter(word -> word.length() < i % 6).count(), out)
                .needingRoom();
    }

    static Case aStageThrows() {
        int[] out = new int[N];
        return Case.throwing(N, i -> IntStream.range(0, 4).map(k -> 100 / (i + k - 150)).forEach(v -> out[i] += v),
                out);
    }
}
