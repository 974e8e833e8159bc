package dev.sunda.bench.jobs;

import static dev.sunda.bench.RandomArrays.floats;
import static dev.sunda.bench.RandomArrays.matrix;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Supplier;

/** Loop nests as textbooks and Java programmers write them. They are never edited to suit the compiler. */
public final class Nests {
    public static Map<String, Supplier<Job>> all() {
        Map<String, Supplier<Job>> jobs = new LinkedHashMap<>();
        jobs.put("gemmCells", Nests::gemmCells);
        jobs.put("gemmRows", Nests::gemmRows);
        jobs.put("gemmInterchanged", Nests::gemmInterchanged);
        jobs.put("linearLayer", Nests::linearLayer);
        jobs.put("matrixVector", Nests::matrixVector);
        jobs.put("covariance", Nests::covariance);
        jobs.put("distances", Nests::distances);
        jobs.put("convolutionLayer", Nests::convolutionLayer);
        jobs.put("transpose", Nests::transpose);
        jobs.put("jacobi", Nests::jacobi);
        jobs.put("floydWarshall", Nests::floydWarshall);
        jobs.put("elimination", Nests::elimination);
        jobs.put("mandelbrotRows", Nests::mandelbrotRows);
        jobs.put("chunks", Nests::chunks);
        return jobs;
    }

    /** An item is a cell. */
    static Job gemmCells() {
        int n = 1024;
        float[] a = floats(n * n, 1), b = floats(n * n, 2), c = new float[n * n];
        return loop -> {
            loop.forEach(n * n, cell -> {
                int i = cell / n, j = cell % n;
                float sum = 0;
                for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
                c[cell] = sum;
            });
            return c;
        };
    }

    /** An item is a row of a nested array. */
    static Job gemmRows() {
        int n = 700;
        double[][] a = matrix(n, n, 3), b = matrix(n, n, 4), c = new double[n][n];
        return loop -> {
            loop.forEach(n, i -> {
                for (int j = 0; j < n; j++) {
                    double sum = 0;
                    for (int k = 0; k < n; k++) sum += a[i][k] * b[k][j];
                    c[i][j] = sum;
                }
            });
            return c;
        };
    }

    /** The order that the JIT vectorises. */
    static Job gemmInterchanged() {
        int n = 1000;
        double[][] a = matrix(n, n, 5), b = matrix(n, n, 6), c = new double[n][n];
        return loop -> {
            loop.forEach(n, i -> {
                double[] row = c[i];
                Arrays.fill(row, 0);
                for (int k = 0; k < n; k++) {
                    double factor = a[i][k];
                    double[] other = b[k];
                    for (int j = 0; j < n; j++) row[j] += factor * other[j];
                }
            });
            return c;
        };
    }

    /** A dense layer over a batch: both operands are walked along their rows. */
    static Job linearLayer() {
        int batch = 256, inputs = 768, outputs = 3072;
        float[] x = floats(batch * inputs, 7), w = floats(outputs * inputs, 8), bias = floats(outputs, 9);
        float[] y = new float[batch * outputs];
        return loop -> {
            loop.forEach(batch * outputs, cell -> {
                int t = cell / outputs, o = cell % outputs;
                float sum = bias[o];
                for (int k = 0; k < inputs; k++) sum += x[t * inputs + k] * w[o * inputs + k];
                y[cell] = Math.max(sum, 0);
            });
            return y;
        };
    }

    static Job matrixVector() {
        int rows = 8192, columns = 2048;
        float[] w = floats(rows * columns, 10), x = floats(columns, 11), y = new float[rows];
        return loop -> {
            loop.forEach(rows, i -> {
                float sum = 0;
                for (int k = 0; k < columns; k++) sum += w[i * columns + k] * x[k];
                y[i] = sum;
            });
            return y;
        };
    }

    /** A triangle, with the long walk down the columns. */
    static Job covariance() {
        int samples = 1200, m = 500;
        double[][] data = matrix(samples, m, 12), cov = new double[m][m];
        return loop -> {
            loop.forEach(m, i -> {
                for (int j = i; j < m; j++) {
                    double sum = 0;
                    for (int k = 0; k < samples; k++) sum += data[k][i] * data[k][j];
                    cov[i][j] = cov[j][i] = sum / (samples - 1);
                }
            });
            return cov;
        };
    }

    static Job distances() {
        int n = 1500, d = 96;
        double[][] points = matrix(n, d, 13), out = new double[n][n];
        return loop -> {
            loop.forEach(n, i -> {
                for (int j = 0; j < n; j++) out[i][j] = distance(points[i], points[j]);
            });
            return out;
        };
    }

    private static double distance(double[] p, double[] q) {
        double sum = 0;
        for (int k = 0; k < p.length; k++) sum += (p[k] - q[k]) * (p[k] - q[k]);
        return Math.sqrt(sum);
    }

    /** A 3x3 convolution from 64 channels to 64. An item is an output channel. */
    static Job convolutionLayer() {
        int channels = 64, size = 56, padded = size + 2;
        float[] in = floats(channels * padded * padded, 14), w = floats(channels * channels * 9, 15);
        float[] out = new float[channels * size * size];
        return loop -> {
            loop.forEach(channels, o -> {
                for (int y = 0; y < size; y++) {
                    for (int x = 0; x < size; x++) {
                        float sum = 0;
                        for (int c = 0; c < channels; c++) {
                            for (int dy = 0; dy < 3; dy++) {
                                for (int dx = 0; dx < 3; dx++) {
                                    sum += w[((o * channels + c) * 3 + dy) * 3 + dx]
                                            * in[(c * padded + y + dy) * padded + x + dx];
                                }
                            }
                        }
                        out[(o * size + y) * size + x] = sum;
                    }
                }
            });
            return out;
        };
    }

    static Job transpose() {
        int n = 2048;
        float[] a = floats(n * n, 16), t = new float[n * n];
        return loop -> {
            loop.forEach(n, i -> {
                for (int j = 0; j < n; j++) t[i * n + j] = a[j * n + i];
            });
            return t;
        };
    }

    /** Many short launches over a nested array. */
    static Job jacobi() {
        int n = 400, steps = 100;
        double[][] start = matrix(n, n, 17), one = new double[n][n], two = new double[n][n];
        return loop -> {
            for (int i = 0; i < n; i++) System.arraycopy(start[i], 0, one[i], 0, n);
            for (int step = 0; step < steps; step++) {
                double[][] from = step % 2 == 0 ? one : two, to = step % 2 == 0 ? two : one;
                loop.forEach(n - 2, row -> {
                    int i = row + 1;
                    for (int j = 1; j < n - 1; j++) {
                        to[i][j] = 0.2 * (from[i][j] + from[i][j - 1] + from[i][j + 1]
                                + from[i - 1][j] + from[i + 1][j]);
                    }
                });
            }
            return one;
        };
    }

    static Job floydWarshall() {
        int n = 600;
        int[][] start = new int[n][], path = new int[n][n];
        SplittableRandom random = new SplittableRandom(18);
        for (int i = 0; i < n; i++) start[i] = random.ints(n, 1, 1000).toArray();
        return loop -> {
            for (int i = 0; i < n; i++) System.arraycopy(start[i], 0, path[i], 0, n);
            for (int via = 0; via < n; via++) {
                int k = via;
                loop.forEach(n, i -> {
                    for (int j = 0; j < n; j++) {
                        if (path[i][k] + path[k][j] < path[i][j]) path[i][j] = path[i][k] + path[k][j];
                    }
                });
            }
            return path;
        };
    }

    /** Each launch is smaller than the last. */
    static Job elimination() {
        int n = 700;
        double[][] start = matrix(n, n, 19), a = new double[n][n];
        for (int i = 0; i < n; i++) start[i][i] += n;
        return loop -> {
            for (int i = 0; i < n; i++) System.arraycopy(start[i], 0, a[i], 0, n);
            for (int pivot = 0; pivot < n - 1; pivot++) {
                int k = pivot;
                loop.forEach(n - k - 1, row -> {
                    int i = k + 1 + row;
                    double factor = a[i][k] /= a[k][k];
                    for (int j = k + 1; j < n; j++) a[i][j] -= factor * a[k][j];
                });
            }
            return a;
        };
    }

    /** The Mandelbrot set again, with an item for each row, as most published Java has it. */
    static Job mandelbrotRows() {
        int width = 1024, height = 768;
        int[][] out = new int[height][width];
        return loop -> {
            loop.forEach(height, y -> {
                for (int x = 0; x < width; x++) {
                    double cr = -2 + x * 3.0 / width, ci = -1 + y * 2.0 / height, zr = 0, zi = 0;
                    int count = 0;
                    for (; count < 256 && zr * zr + zi * zi <= 4; count++) {
                        double next = zr * zr - zi * zi + cr;
                        zi = 2 * zr * zi + ci;
                        zr = next;
                    }
                    out[y][x] = count;
                }
            });
            return out;
        };
    }

    /** The work is cut into a few chunks by hand. */
    static Job chunks() {
        int n = 1 << 20, parts = 4;
        float[] x = floats(n, 20), out = new float[n];
        return loop -> {
            loop.forEach(parts, part -> {
                for (int i = part * (n / parts); i < (part + 1) * (n / parts); i++) {
                    float root = 1, target = 2 + x[i];
                    while (Math.abs(root * root * root - target) > 1e-5f) {
                        root -= (root * root * root - target) / (3 * root * root);
                    }
                    out[i] = root;
                }
            });
            return out;
        };
    }

    private Nests() {}
}
