package dev.sunda.behaviour.data;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.below;
import static dev.sunda.behaviour.harness.Samples.permutation;
import static dev.sunda.behaviour.harness.Samples.rows;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.InEachWay;
import dev.sunda.behaviour.harness.Oracle;
import java.util.Arrays;
import org.junit.jupiter.api.Tag;

/** Arrays of arrays: ragged, with null and shared rows, and up to three levels deep. */
@Tag("behaviour")
@Tag("every-device")
@Tag("heap")
public class NestedArraysTest extends CaseSuite {
    static Case raggedRows(int n) {
        int[][] rows = rows(n, row -> row % 7);
        return Case.of(n, i -> {
            for (int k = 0; k < rows[i].length; k++) rows[i][k] += i * k + 1;
        }, (Object) rows);
    }

    static Case nullRowsAreSkipped(int n) {
        int[][] rows = rows(n, row -> row % 4 - 1);
        int[] out = new int[n];
        return Case.of(n, i -> {
            int[] row = rows[i];
            if (row == null) return;
            for (int value : row) out[i] += value;
        }, out);
    }

    static Case columnsOfUniformRows(int n) {
        int[][] rows = rows(5, row -> n + row);
        return Case.of(n, i -> {
            for (int r = 1; r < rows.length; r++) rows[r][i + r] += rows[r - 1][i + r - 1];
        }, (Object) rows);
    }

    static Case gatheredAndScatteredRows(int n) {
        int[][] in = rows(9, row -> row + 1), out = rows(n, row -> 3);
        int[] pick = below(9, n), order = permutation(n);
        return Case.of(n, i -> out[order[i]][i % 3] = in[pick[i]][i % in[pick[i]].length], (Object) out);
    }

    static Case rowsOfEveryType(int n) {
        boolean[][] z = new boolean[n][2];
        byte[][] b = new byte[n][2];
        short[][] s = new short[n][2];
        char[][] c = new char[n][2];
        long[][] l = new long[n][2];
        float[][] f = new float[n][2];
        double[][] d = new double[n][2];
        return Case.of(n, i -> {
            int k = i % 2;
            z[i][k] = i % 3 == 0;
            b[i][k] = (byte) (z[i][k] ? -i : i);
            s[i][k] = (short) (b[i][k] * 300);
            c[i][k] = (char) s[i][k];
            l[i][k] = (long) c[i][k] << 30;
            f[i][k] = l[i][k] / 3f;
            d[i][k] = f[i][k] / 7.0;
        }, z, b, s, c, l, f, d);
    }

    static Case threeRaggedLevelsWithNulls(int n) {
        int[][][] planes = new int[n][][];
        Arrays.setAll(planes, p -> p % 5 == 4 ? null : rows(p % 4, row -> (p + row) % 5 - 1));
        return Case.of(n, i -> {
            if (planes[i] == null) return;
            for (int[] row : planes[i]) {
                for (int k = 0; row != null && k < row.length; k++) row[k] += i + planes[i].length;
            }
        }, (Object) planes);
    }

    static Case threeLevelsIndexedByDivision(int n) {
        double[][][] cube = new double[n / 15 + 1][3][5];
        return Case.of(n, i -> cube[i / 15][i / 5 % 3][i % 5] += i + 0.5, (Object) cube);
    }

    static Case oneRowSharedByAll(int n) {
        int[][] rows = new int[4][];
        Arrays.fill(rows, new int[n]);
        return Case.of(n, i -> {
            for (int[] row : rows) row[i] = row[i] * 3 + i;
            rows[i % 4][i] += rows[3 - i % 4][i];
        }, (Object) rows);
    }

    static Case rowThatIsAlsoCaptured(int n) {
        int[][] rows = rows(3, row -> n);
        int[] middle = rows[1];
        int[][][] twice = {rows, rows.clone()};
        return Case.of(n, i -> {
            middle[i] += 7;
            rows[i % 3][i] *= 5;
            twice[i % 2][1][i] ^= middle[i] << 1;
        }, (Object) rows);
    }

    static Case rowsCompared(int n) {
        int[] marker = {}, out = new int[n];
        int[][] rows = {marker, {}, null, {1}, marker, {1}, null};
        return Case.of(n, i -> out[i] = mix(mix(0, rows[i % 7] == rows[i / 7 % 7]), rows[i % 7] != marker), out);
    }

    static Case nestedArraysChosenByACondition(int n) {
        int[][] a = rows(n, row -> 1), b = rows(n + 1, row -> 2);
        int[] flat = new int[3 * n];
        return Case.of(n, i -> {
            int[][] chosen = i % 3 == 0 ? a : b;
            int[] row = i % 4 == 0 ? flat : chosen[i];
            row[row == flat ? 3 * i : row.length - 1] += chosen.length;
        }, a, b, flat);
    }

    static Case moreRowsThanFitInSixteenBits() {
        int[][] rows = rows(70_001, row -> 1 + row % 3);
        return Case.of(rows.length, i -> rows[i][rows[i].length - 1] += i, (Object) rows);
    }

    @InEachWay
    void rowsReplacedBetweenLaunches(Device device) {
        int[][] rows = new int[40][];
        for (int round = 0; round < 3; round++) {
            int length = round + 1;
            Arrays.setAll(rows, row -> below(1000, length + row % 2));
            Oracle.check(device, () -> {
                int[] out = new int[rows.length];
                return Case.of(out.length, i -> out[i] = rows[i][rows[i].length - 1], out);
            });
        }
    }
}
