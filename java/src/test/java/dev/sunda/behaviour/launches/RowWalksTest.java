package dev.sunda.behaviour.launches;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

/** Loops in which each item walks along a row of its own. */
@Tag("behaviour")
@Tag("every-device")
class RowWalksTest extends CaseSuite {
    private static int[] numbers(int count) {
        return IntStream.range(0, count).map(k -> k * 0x9E3779B9 >> 7).toArray();
    }

    static Case flatRowsReadAgainInAnOuterLoop(int n) {
        int width = 1 + n % 45;
        int[] in = numbers(n * width + 1), out = new int[n];
        return Case.of(n, i -> {
            int h = 0;
            for (int pass = 0; pass < 3; pass++) {
                for (int k = pass; k < width; k++) h = h * 31 + in[i * width + k] - in[i * width + k + 1] * pass;
            }
            out[i] = h;
        }, out);
    }

    /** The stores may be made together, and so may the loads, but not both. */
    static Case neighboursReadBetweenTheirStores(int n) {
        double[] rows = new double[8 * n], out = new double[n];
        int rest = 1 + n % 6;
        return Case.of(n, i -> {
            int row = 8 * i;
            rows[row] = 1;
            rows[row + 1] = 2;
            for (int k = 0; k < rest; k++) rows[row + 2 + k] = k;
            rows[row] = i + 0.5;
            double old = rows[row + 1];
            rows[row + 1] = -old;
            out[i] = rows[row] + old;
        }, rows, out);
    }

    static Case raggedRowsOfDoubles(int n) {
        double[][] rows = new double[n][];
        Arrays.setAll(rows, row -> Arrays.stream(numbers(row % 50 + row / 64 * 9 % 40))
                .mapToDouble(v -> v / 3.0 + row).toArray());
        double[] out = new double[n];
        return Case.of(n, i -> {
            double sum = 0;
            for (double value : rows[i]) sum = sum * 0.5 + value;
            out[i] = sum;
        }, out);
    }

    static Case rowsThatChangeWithTheOuterLoop(int n) {
        int[] in = numbers(n * 11 + 100);
        long[] out = new long[n];
        return Case.of(n, i -> {
            long h = 0;
            for (int pass = 0; pass < 4; pass++) {
                for (int k = 0; k < 9; k++) {
                    if ((i + k) % 3 != 0) h = h * 31 + in[i * 11 + pass * 13 + k];
                }
            }
            out[i] = h;
        }, out);
    }

    static Case rowsWrittenBetweenTheWalks(int n) {
        int[] rows = numbers(n * 12);
        return Case.of(n, i -> {
            for (int pass = 0; pass < 5; pass++) {
                int h = 0;
                for (int k = 0; k < 12; k++) h = h * 31 + rows[i * 12 + k];
                rows[i * 12 + pass] = h;
            }
        }, rows);
    }

    static Case rowsOfRows(int n) {
        long[][][] cubes = new long[n][10][];
        for (int i = 0; i < n * 10; i++) cubes[i / 10][i % 10] = i % 7 == 0 ? null : new long[] {i};
        long[] out = new long[n];
        return Case.of(n, i -> {
            for (long[] cell : cubes[i]) out[i] = out[i] * 31 + (cell == null ? -1 : cell[0]);
        }, out);
    }

    static Case oneRowEndsEarly(int n) {
        float[][] rows = new float[n][];
        Arrays.setAll(rows, row -> new float[row == n * 2 / 3 ? 19 : 24]);
        int[] rounds = new int[n];
        return Case.throwing(n, i -> {
            for (int k = 0; k < 24; k++) rounds[i] += 1 + (int) rows[i][k];
        }, rounds);
    }
}
