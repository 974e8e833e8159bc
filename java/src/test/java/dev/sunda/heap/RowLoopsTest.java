package dev.sunda.heap;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.Samples;
import dev.sunda.internal.Tuning;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Items that park in their own loops over rows, which the optimiser versions, tiles and unrolls. The rows are short, so
 * that collections move them. Each case runs with the general kernel, and with a tuned one.
 */
@Tag("heap")
@Tag("slow")
@ExtendWith(Tuning.class)
class RowLoopsTest extends InPlaceSuite {
    private static final int LENGTH = 100, SLOW_ITEM = 37, ROUNDS = 40_000;

    @Override
    int collections() {
        return 2;
    }

    private static int[] rounds(int items) {
        return IntStream.range(0, items).map(item -> item == SLOW_ITEM ? ROUNDS : 2).toArray();
    }

    static Case eachLaneWalksItsOwnRowAndACommonOne(int n) {
        int[][] rows = Samples.rows(n, k -> LENGTH), common = Samples.rows(4, k -> LENGTH);
        int[] rounds = rounds(n), out = new int[n];
        return Case.of(n, i -> {
            int[] mine = rows[i];
            int sum = 0;
            for (int round = 0; round < rounds[i]; round++) {
                int[] other = common[round & 3];
                for (int k = 0; k < mine.length; k++) sum = sum * 31 + mine[k] * other[k];
                mine[round % LENGTH] ^= sum;
            }
            out[i] = sum;
        }, out, rows);
    }

    static Case theLanesLieAlongTheRows(int n) {
        int[][] rows = Samples.rows(LENGTH, k -> n + 1), out = new int[2][n];
        int rounds = ROUNDS;
        return Case.of(n, i -> {
            int[] target = out[1];
            for (int round = 0; round < rounds; round++) {
                for (int k = 0; k < rows.length; k += 7) target[i] = target[i] * 3 + rows[k][i] - rows[k][i + 1];
            }
            out[0][i] = target[i];
        }, (Object) out);
    }

    static Case rowsAreCopiedAndFilled(int n) {
        int[][] rows = Samples.rows(2 * n, k -> LENGTH);
        int[] rounds = rounds(n);
        return Case.of(n, i -> {
            int[] from = rows[2 * i], to = rows[2 * i + 1];
            for (int round = 0; round < rounds[i]; round++) {
                System.arraycopy(from, 1, to, 0, LENGTH - 1);
                Arrays.fill(to, 90, LENGTH, to[3] * 5 + round);
                System.arraycopy(to, 0, from, 0, LENGTH);
            }
        }, (Object) rows);
    }

    static Case everyLaneWalksOneListAgainAndAgain(int n) {
        List<Node> list = new ArrayList<>(List.of(Node.lists(LENGTH)));
        Node[] own = Node.lists(n);
        int[] rounds = rounds(n);
        return Case.of(n, i -> {
            Node mine = own[i].next;
            for (int round = 0; round < rounds[i] / 2; round++) {
                for (Node node : list) mine.value = mine.value * 31 + node.next.next.value;
            }
        }, (Object) own);
    }
}
