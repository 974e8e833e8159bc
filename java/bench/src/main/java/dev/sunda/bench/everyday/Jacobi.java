package dev.sunda.bench.everyday;

import dev.sunda.Sunda;
import dev.sunda.bench.jobs.Engine;
import dev.sunda.bench.jobs.Job;
import java.util.Arrays;

/** A Jacobi solver on {@code double[][]}. An item is a row, as streams are written, or for Sunda a cell. */
record Jacobi(boolean byCell) implements Job {
    @Override
    public Object run(Engine engine) {
        int n = 1000;
        double[][] now = new double[n][n], next = new double[n][n];
        Arrays.fill(now[0], 100);
        Arrays.fill(next[0], 100);
        for (int step = 0; step < 1000; step++) {
            double[][] u = now, v = next;
            if (byCell && engine == Engine.SUNDA) {
                Sunda.forEach(n - 2, n - 2, (x, y) ->
                        v[y + 1][x + 1] = 0.25 * (u[y][x + 1] + u[y + 2][x + 1] + u[y + 1][x] + u[y + 1][x + 2]));
            } else {
                engine.forEach(n - 2, row -> {
                    int i = row + 1;
                    for (int j = 1; j < n - 1; j++) {
                        v[i][j] = 0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
                    }
                });
            }
            now = v;
            next = u;
        }
        return Arrays.stream(now).mapToDouble(row -> Arrays.stream(row).sum()).toArray();
    }
}
