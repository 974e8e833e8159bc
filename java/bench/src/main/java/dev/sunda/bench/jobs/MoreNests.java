package dev.sunda.bench.jobs;

import static dev.sunda.bench.RandomArrays.floats;
import static dev.sunda.bench.RandomArrays.matrix;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Supplier;

/** Nests of other kinds than those in {@link Nests}, at odd sizes. They are never edited to suit the compiler. */
public final class MoreNests {
    public static Map<String, Supplier<Job>> all() {
        Map<String, Supplier<Job>> jobs = new LinkedHashMap<>();
        jobs.put("rankTwoUpdate", MoreNests::rankTwoUpdate);
        jobs.put("forwardSubstitution", MoreNests::forwardSubstitution);
        jobs.put("leastSquares", MoreNests::leastSquares);
        jobs.put("tensorContraction", MoreNests::tensorContraction);
        jobs.put("heatCube", MoreNests::heatCube);
        jobs.put("gramSchmidt", MoreNests::gramSchmidt);
        jobs.put("motionSearch", MoreNests::motionSearch);
        jobs.put("firFilter", MoreNests::firFilter);
        jobs.put("knapsack", MoreNests::knapsack);
        jobs.put("life", MoreNests::life);
        return jobs;
    }

    private static final class Matrix {
        private final int rows, columns;
        private final double[] values;

        Matrix(int rows, int columns) {
            this.rows = rows;
            this.columns = columns;
            values = new double[rows * columns];
        }

        Matrix(double[][] source) {
            this(source.length, source[0].length);
            for (int i = 0; i < rows; i++) System.arraycopy(source[i], 0, values, i * columns, columns);
        }

        int rows() {
            return rows;
        }

        int columns() {
            return columns;
        }

        double get(int row, int column) {
            return values[row * columns + column];
        }

        void set(int row, int column, double value) {
            values[row * columns + column] = value;
        }
    }

    /** The lower triangle of alpha (A B' + B A') + beta C, summed in memory. An item is a row. */
    static Job rankTwoUpdate() {
        int n = 389, m = 263;
        double alpha = 1.5, beta = 1.2;
        double[][] a = matrix(n, m, 1), b = matrix(n, m, 2), start = matrix(n, n, 3), c = new double[n][n];
        return loop -> {
            loop.forEach(n, i -> {
                for (int j = 0; j <= i; j++) {
                    c[i][j] = beta * start[i][j];
                    for (int k = 0; k < m; k++) c[i][j] += alpha * (a[i][k] * b[j][k] + b[i][k] * a[j][k]);
                }
            });
            return c;
        };
    }

    /** Solves L X = B, behind getters. An item is a column of X. */
    static Job forwardSubstitution() {
        int n = 311, sides = 437;
        Matrix l = new Matrix(matrix(n, n, 4)), b = new Matrix(matrix(n, sides, 5)), x = new Matrix(n, sides);
        for (int i = 0; i < n; i++) l.set(i, i, n);
        return loop -> {
            loop.forEach(b.columns(), j -> {
                for (int i = 0; i < l.rows(); i++) {
                    double rest = b.get(i, j);
                    for (int k = 0; k < i; k++) rest -= l.get(i, k) * x.get(k, j);
                    x.set(i, j, rest / l.get(i, i));
                }
            });
            return x.values;
        };
    }

    /** Gradient descent on a small table: items are rows for the errors, and then columns for the weights. */
    static Job leastSquares() {
        int samples = 1501, features = 75, epochs = 100;
        float[][] x = new float[samples][];
        for (int i = 0; i < samples; i++) x[i] = floats(features, 100 + i);
        float[] y = floats(samples, 6), errors = new float[samples];
        return loop -> {
            float[] weights = new float[features];
            for (int epoch = 0; epoch < epochs; epoch++) {
                loop.forEach(samples, i -> {
                    float prediction = 0;
                    for (int j = 0; j < weights.length; j++) prediction += weights[j] * x[i][j];
                    errors[i] = prediction - y[i];
                });
                loop.forEach(features, j -> {
                    float gradient = 0;
                    for (int i = 0; i < x.length; i++) gradient += errors[i] * x[i][j];
                    weights[j] -= 0.1f * gradient / samples;
                });
            }
            return weights;
        };
    }

    /** Changes the basis along a tensor's last axis, through a local array. An item is a plane. */
    static Job tensorContraction() {
        int planes = 83, rows = 67, n = 53;
        double[][][] in = new double[planes][][], out = new double[planes][rows][n];
        for (int r = 0; r < planes; r++) in[r] = matrix(rows, n, 200 + r);
        double[][] basis = matrix(n, n, 7);
        return loop -> {
            loop.forEach(planes, r -> {
                double[] sum = new double[n];
                for (int q = 0; q < rows; q++) {
                    for (int p = 0; p < n; p++) {
                        sum[p] = 0;
                        for (int s = 0; s < n; s++) sum[p] += in[r][q][s] * basis[s][p];
                    }
                    for (int p = 0; p < n; p++) out[r][q][p] = sum[p];
                }
            });
            return out;
        };
    }

    /** A seven-point stencil over a small cube of nested arrays. An item is a plane. */
    static Job heatCube() {
        int n = 59, steps = 40;
        float[][][] start = new float[n][n][], one = new float[n][n][n], two = new float[n][n][n];
        for (int line = 0; line < n * n; line++) start[line / n][line % n] = floats(n, 300 + line);
        return loop -> {
            for (int step = 0; step < steps; step++) {
                float[][][] u = step == 0 ? start : step % 2 == 0 ? one : two, next = step % 2 == 0 ? two : one;
                loop.forEach(n - 2, plane -> {
                    int i = plane + 1;
                    for (int j = 1; j < n - 1; j++) {
                        for (int k = 1; k < n - 1; k++) {
                            float around = u[i - 1][j][k] + u[i + 1][j][k] + u[i][j - 1][k] + u[i][j + 1][k]
                                    + u[i][j][k - 1] + u[i][j][k + 1];
                            next[i][j][k] = u[i][j][k] + 0.125f * (around - 6 * u[i][j][k]);
                        }
                    }
                });
            }
            return one;
        };
    }

    /** Modified Gram-Schmidt, in place. An item is one of the columns that are left. */
    static Job gramSchmidt() {
        int m = 419, n = 227;
        double[][] start = matrix(m, n, 8), q = new double[m][n], r = new double[n][n];
        return loop -> {
            for (int i = 0; i < m; i++) System.arraycopy(start[i], 0, q[i], 0, n);
            for (int column = 0; column < n; column++) {
                int k = column;
                double squares = 0;
                for (int i = 0; i < m; i++) squares += q[i][k] * q[i][k];
                r[k][k] = Math.sqrt(squares);
                for (int i = 0; i < m; i++) q[i][k] /= r[k][k];
                loop.forEach(n - k - 1, later -> {
                    int j = k + 1 + later;
                    double dot = 0;
                    for (int i = 0; i < m; i++) dot += q[i][k] * q[i][j];
                    r[k][j] = dot;
                    for (int i = 0; i < m; i++) q[i][j] -= dot * q[i][k];
                });
            }
            return new double[][][] {q, r};
        };
    }

    /** Block matching between two frames of bytes, by the sum of absolute differences. An item is a block. */
    static Job motionSearch() {
        int across = 21, down = 17, block = 16, range = 7;
        int width = across * block + 2 * range, height = down * block + 2 * range;
        byte[] previous = new byte[width * height], current = new byte[width * height];
        new SplittableRandom(9).nextBytes(previous);
        new SplittableRandom(10).nextBytes(current);
        int[] motionX = new int[across * down], motionY = new int[across * down];
        return loop -> {
            loop.forEach(across * down, b -> {
                int top = range + b / across * block, left = range + b % across * block, best = Integer.MAX_VALUE;
                for (int dy = -range; dy <= range; dy++) {
                    for (int dx = -range; dx <= range; dx++) {
                        int cost = 0;
                        for (int y = top; y < top + block; y++) {
                            for (int x = left; x < left + block; x++) {
                                cost += Math.abs((current[y * width + x] & 0xff)
                                        - (previous[(y + dy) * width + x + dx] & 0xff));
                            }
                        }
                        if (cost < best) {
                            best = cost;
                            motionX[b] = dx;
                            motionY[b] = dy;
                        }
                    }
                }
            });
            return new int[][] {motionX, motionY};
        };
    }

    /** A fixed-point filter over 16-bit sound. An item is a channel. */
    static Job firFilter() {
        int channels = 6, length = 44_100;
        SplittableRandom random = new SplittableRandom(11);
        short[][] in = new short[channels][length], out = new short[channels][length];
        short[] taps = new short[127];
        for (int k = 0; k < taps.length; k++) taps[k] = (short) random.nextInt(-2000, 2000);
        for (short[] channel : in) {
            for (int t = 0; t < length; t++) channel[t] = (short) random.nextInt();
        }
        return loop -> {
            loop.forEach(channels, c -> {
                for (int t = 0; t < length; t++) {
                    int sum = 0;
                    for (int k = 0; k < taps.length && k <= t; k++) sum += taps[k] * in[c][t - k];
                    out[c][t] = (short) Math.max(Short.MIN_VALUE, Math.min(Short.MAX_VALUE, sum >> 15));
                }
            });
            return out;
        };
    }

    /** A row of the table for each object. An item is a chunk of the capacities. */
    static Job knapsack() {
        int objects = 173, capacity = 50_021, parts = 8, chunk = (capacity + parts) / parts;
        int[] weights = new SplittableRandom(12).ints(objects, 1, 1500).toArray();
        long[] prices = new SplittableRandom(13).longs(objects, 1, 1L << 40).toArray();
        long[][] best = new long[2][capacity + 1];
        return loop -> {
            Arrays.fill(best[0], 0);
            for (int object = 0; object < objects; object++) {
                int k = object;
                long[] without = best[k % 2], with = best[1 - k % 2];
                loop.forEach(parts, part -> {
                    int end = Math.min(capacity + 1, (part + 1) * chunk);
                    for (int w = part * chunk; w < end; w++) {
                        if (weights[k] > w) with[w] = without[w];
                        else with[w] = Math.max(without[w], without[w - weights[k]] + prices[k]);
                    }
                });
            }
            return best[objects % 2];
        };
    }

    /** Conway's game on a small torus. An item is a cell. */
    static Job life() {
        int width = 157, height = 101, generations = 50;
        SplittableRandom random = new SplittableRandom(14);
        byte[][] start = new byte[height][width], one = new byte[height][width], two = new byte[height][width];
        for (byte[] row : start) {
            for (int x = 0; x < width; x++) row[x] = (byte) random.nextInt(2);
        }
        return loop -> {
            for (int g = 0; g < generations; g++) {
                byte[][] board = g == 0 ? start : g % 2 == 0 ? one : two, next = g % 2 == 0 ? two : one;
                loop.forEach(width * height, cell -> {
                    int y = cell / width, x = cell % width, neighbours = 0;
                    for (int dy = -1; dy <= 1; dy++) {
                        for (int dx = -1; dx <= 1; dx++) {
                            if (dx == 0 && dy == 0) continue;
                            neighbours += board[(y + dy + height) % height][(x + dx + width) % width];
                        }
                    }
                    next[y][x] = (byte) (neighbours == 3 || neighbours == 2 && board[y][x] == 1 ? 1 : 0);
                });
            }
            return one;
        };
    }

    private MoreNests() {}
}
