package dev.sunda.behaviour.launches;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.GpuNests;
import dev.sunda.behaviour.harness.Oracle;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/** Launches whose items' own loops get a GPU's threads. Each gives the JVM's answer, in the ways that are named. */
@Tag("behaviour")
@Tag("every-device")
public class GpuNestsTest {
    @TestFactory
    Stream<DynamicTest> tiles() {
        return Stream.of(
                check("cells", GpuNestsTest::cells, "tiles of 32 by 32", "128 128 128", "33 47 21"),
                check("large", GpuNestsTest::layer, "tiles of 128 by 128", "1400 1450 17"),
                check("rows", GpuNestsTest::rows, "points of a grid, tiles of 32 by 32", "70 67 69", "20 35 19", "3 40 9"),
                check("interchanged", GpuNestsTest::interchanged, "teams of 32, tiles of 32 by 32",
                        "50 140 27 0", "16 16 16 0", "20 40 20 3"),
                check("triangle", GpuNestsTest::triangle, "tiles of 32 by 32", "75 30"),
                check("batched", GpuNestsTest::batched, "tiles of 32 by 32", "3 37")).flatMap(it -> it);
    }

    @TestFactory
    Stream<DynamicTest> points() {
        return Stream.of(
                check("stencil", GpuNestsTest::stencil, "points of a grid", "37 300", "5 18"),
                check("channels", GpuNestsTest::channels, "points of a grid", "5 12"),
                check("borders", GpuNestsTest::blurred, "points of a grid", "20 35 2"),
                check("escapes", GpuNestsTest::escapes, "points of a grid", "21 50"),
                check("shifted apart", GpuNestsTest::shifted, "points of a grid", "9 50 50", "9 50 0"),
                check("shifted onto itself", GpuNestsTest::shiftedAgain, "", "9 50 49", "9 50 1"),
                check("limits that the launcher cannot read", GpuNestsTest::limited, "points of a grid", "37 5", "3 0"),
                check("racing for a factor", GpuNestsTest::racing, "teams of 32", "9 50"),
                check("short of room", GpuNestsTest::failing, "", "9 50")).flatMap(it -> it);
    }

    @TestFactory
    Stream<DynamicTest> teams() {
        return Stream.of(
                check("ordered sum", GpuNestsTest::matrixVector, "teams of 256, teams of 32, teams of 8",
                        "2100 36", "700 33", "101 576", "101 577", "3 2500", "3 1028"),
                check("bytes", GpuNestsTest::bytes, "teams of 32", "37 200", "37 201"),
                check("softmax", GpuNestsTest::softmax, "teams of 256, teams of 32", "5 300", "40 70"),
                check("best of a row", GpuNestsTest::argmax, "teams of 32", "30 77"),
                check("elimination", GpuNestsTest::elimination, "teams of 32", "80 3", "40 2"),
                check("attention", GpuNestsTest::attention, "teams of 32", "3 48 70"),
                check("running total", GpuNestsTest::scanned, "teams of 32", "11 45"),
                check("tree", GpuNestsTest::tree, "teams of 256, teams of 32",
                        "9 32", "9 33", "9 255", "5 512", "5 1025", "2 4096", "2 4100", "2 70001"),
                check("series", GpuNestsTest::series, "teams of 256", "3 1000"),
                check("own array", GpuNestsTest::reversed, "teams of 256, teams of 32", "7 100", "3 1000"),
                check("launches in turn", GpuNestsTest::steps, "teams of 32", "5 60")).flatMap(it -> it);
    }

    /** Each string of sizes is one launch. */
    private static Stream<DynamicTest> check(String name, Function<int[], Case> factory, String ways, String... sizes) {
        List<Device> devices = Device.underTest().stream().filter(Device::compiles).toList();
        return CaseSuite.on(devices, name, device -> {
            String found = String.join(", ", GpuNests.of(() -> {
                for (String each : sizes) {
                    int[] numbers = Stream.of(each.split(" ")).mapToInt(Integer::parseInt).toArray();
                    Oracle.check(device, () -> factory.apply(numbers));
                }
            }));
            assertEquals(device.name().startsWith("ptx") ? ways : "", found);
        });
    }

    private static float[] floats(int length) {
        Random random = new Random(length);
        float[] values = new float[length];
        for (int i = 0; i < length; i++) values[i] = random.nextFloat() - 0.5f;
        return values;
    }

    private static double[][] matrix(int rows, int columns) {
        Random random = new Random(31L * rows + columns);
        return Stream.generate(() -> random.doubles(columns, -1, 1).toArray()).limit(rows).toArray(double[][]::new);
    }

    private static Case cells(int[] sizes) {
        int n = sizes[0], m = sizes[1], p = sizes[2];
        float[] a = floats(n * p), b = floats(p * m), c = new float[n * m];
        return Case.of(n * m, cell -> {
            int i = cell / m, j = cell % m;
            float sum = 0;
            for (int k = 0; k < p; k++) sum += a[i * p + k] * b[k * m + j];
            c[cell] = sum;
        }, c);
    }

    private static Case layer(int[] sizes) {
        int n = sizes[0], m = sizes[1], p = sizes[2];
        float[] x = floats(n * p), w = floats(m * p), bias = floats(m), y = new float[n * m];
        return Case.of(n * m, cell -> {
            float sum = bias[cell % m];
            for (int k = 0; k < p; k++) sum = Math.fma(x[cell / m * p + k], w[cell % m * p + k], sum);
            y[cell] = Math.max(sum, 0);
        }, y);
    }

    private static Case rows(int[] sizes) {
        int n = sizes[0], m = sizes[1], p = sizes[2];
        double[][] a = matrix(n, p), b = matrix(p, m), c = new double[n][m];
        return Case.of(n, i -> {
            for (int j = 0; j < m; j++) {
                double sum = 0;
                for (int k = 0; k < a[i].length; k++) sum += a[i][k] * b[k][j];
                c[i][j] = sum;
            }
        }, (Object) c);
    }

    private static Case interchanged(int[] sizes) {
        int n = sizes[0], m = sizes[1], p = sizes[2];
        double[][] a = matrix(n, p), b = matrix(p, m), c = matrix(n, m + sizes[3]);
        return Case.of(n, i -> {
            double[] row = c[i];
            for (int j = 0; j < row.length; j++) row[j] *= 0.5;
            for (int k = 0; k < p; k++) {
                double factor = a[i][k];
                for (int j = 0; j < m; j++) row[j] += factor * b[k][j];
            }
        }, (Object) c);
    }

    private static Case triangle(int[] sizes) {
        int n = sizes[0], d = sizes[1];
        float[] points = floats(n * d), farthest = floats(n * n);
        return Case.of(n, i -> {
            for (int j = i + 1; j < n; j++) {
                float most = 0;
                for (int k = 0; k < d; k++) most = Math.max(most, Math.abs(points[i * d + k] - points[j * d + k]));
                farthest[i * n + j] = most;
            }
        }, farthest);
    }

    private static Case batched(int[] sizes) {
        int count = sizes[0], n = sizes[1];
        byte[] a = new byte[count * n * n];
        new Random(n).nextBytes(a);
        int[] squares = new int[a.length];
        return Case.of(count, t -> Sunda.forEach(n, i -> Sunda.forEach(n, j -> squares[(t * n + i) * n + j] =
                Sunda.reduceInt(n, 1, k -> a[(t * n + i) * n + k] * a[(t * n + k) * n + j], Integer::sum))), squares);
    }

    private static Case stencil(int[] sizes) {
        int n = sizes[0], m = sizes[1];
        double[][] from = matrix(n, m), to = new double[n][m];
        return Case.of(n - 2, row -> {
            int i = row + 1;
            for (int j = 1; j < m - 1; j++) to[i][j] = from[i][j - 1] + from[i][j + 1] + from[i - 1][j] + from[i + 1][j];
        }, (Object) to);
    }

    private static Case channels(int[] sizes) {
        int count = sizes[0], n = sizes[1];
        float[] in = floats(count * n * n), w = floats(count * count), out = new float[in.length];
        return Case.of(count, o -> {
            for (int y = 0; y < n; y++) {
                for (int x = 0; x < n; x++) {
                    float sum = 0;
                    for (int c = 0; c < count; c++) sum += x > 0 ? w[o * count + c] * in[(c * n + y) * n + x - 1] : 1;
                    if (sum > 0) out[(o * n + y) * n + x] = sum;
                }
            }
        }, out);
    }

    private static Case blurred(int[] sizes) {
        int height = sizes[0], width = sizes[1], radius = sizes[2];
        float[] in = floats(height * width), out = new float[in.length];
        return Case.of(height, y -> {
            for (int x = 0; x < width; x++) {
                for (int dy = -radius; dy <= radius; dy++) {
                    for (int dx = -radius; dx <= radius; dx++) {
                        if (y + dy < 0 || y + dy >= height || x + dx < 0 || x + dx >= width) continue;
                        out[y * width + x] += in[(y + dy) * width + x + dx];
                    }
                }
            }
        }, out);
    }

    private static Case escapes(int[] sizes) {
        int height = sizes[0], width = sizes[1];
        int[][] counts = new int[height][width];
        return Case.of(height, y -> {
            for (int x = 0; x < width; x++) {
                double z = 0, c = x * 0.01 + y * 0.003;
                while (counts[y][x] < 40 && z < 2) {
                    z = z * z + c;
                    counts[y][x]++;
                }
            }
        }, (Object) counts);
    }

    private static Case shifted(int[] sizes) {
        int m = sizes[1], shift = sizes[2];
        float[] a = floats(sizes[0] * 2 * m);
        return Case.of(sizes[0], i -> {
            for (int j = 0; j < m; j++) a[2 * m * i + j + shift] = a[2 * m * i + j] + 1;
        }, a);
    }

    private static Case shiftedAgain(int[] sizes) {
        int m = sizes[1], shift = sizes[2];
        float[] a = floats(sizes[0] * 2 * m);
        return Case.of(sizes[0], i -> {
            for (int j = 0; j < m; j++) a[2 * m * i + j + shift] += a[2 * m * i + j];
        }, a);
    }

    private static Case limited(int[] limits) {
        float[] a = floats(64 * 64), c = new float[a.length];
        return Case.of(64, i -> {
            for (int j = 0; j < (limits[0] & 63); j++) {
                float sum = 1;
                for (int k = 0; k < (limits[1] & 63); k++) sum += a[i * 64 + k] * a[k * 64 + j];
                c[i * 64 + j] = sum;
            }
        }, c);
    }

    /** Another item stores the factor, if only its old value. A thread for each point could see two values of it. */
    private static Case racing(int[] sizes) {
        int n = sizes[0], m = sizes[1];
        float[] a = floats(n * m), factors = floats(m);
        factors[0] = 1;
        return Case.of(n - 1, i -> {
            float factor = a[(i + 1) * m];
            for (int j = 0; j < m; j++) a[i * m + j] *= j == 0 ? factors[j] : factor;
        }, a);
    }

    private static Case failing(int[] sizes) {
        int n = sizes[0], m = sizes[1];
        float[] in = floats(n * m - 7), out = new float[n * m];
        return Case.throwing(n, i -> {
            for (int j = 0; j < m; j++) out[i * m + j] = in[i * m + j];
        }, out);
    }

    private static Case matrixVector(int[] sizes) {
        int m = sizes[1];
        float[] w = floats(sizes[0] * m), x = floats(m), y = new float[sizes[0]];
        return Case.of(y.length, row -> {
            float sum = 0;
            for (int j = 0; j < m; j++) sum += w[row * m + j] * x[j];
            y[row] = sum;
        }, y);
    }

    private static Case bytes(int[] sizes) {
        int m = sizes[1];
        byte[] w = new byte[sizes[0] * m], x = new byte[m];
        List.of(w, x).forEach(new Random(m)::nextBytes);
        int[] y = new int[sizes[0]];
        return Case.of(y.length, row -> {
            int sum = row;
            for (int j = 0; j < m; j++) sum += w[row * m + j] * (x[j] & 0xff);
            y[row] = sum;
        }, y);
    }

    private static Case softmax(int[] sizes) {
        int m = sizes[1];
        float[] x = floats(sizes[0] * m);
        return Case.of(sizes[0], row -> {
            float most = Float.NEGATIVE_INFINITY, total = 0;
            for (int j = 0; j < m; j++) most = Math.max(most, x[row * m + j]);
            for (int j = 0; j < m; j++) total += x[row * m + j] = 1 / (1 + most - x[row * m + j]);
            for (int j = 0; j < m; j++) x[row * m + j] /= total;
        }, x);
    }

    private static Case argmax(int[] sizes) {
        double[][] scores = matrix(sizes[0], sizes[1]);
        int[] best = new int[scores.length];
        return Case.of(best.length, row -> {
            double most = -1;
            int at = -1;
            for (int j = 0; j < scores[row].length; j++) {
                if (scores[row][j] > most) {
                    most = scores[row][j];
                    at = j;
                }
            }
            best[row] = at;
        }, best);
    }

    private static Case elimination(int[] sizes) {
        int n = sizes[0], k = sizes[1];
        double[][] a = matrix(n, n);
        return Case.of(n - k - 1, row -> {
            int i = k + 1 + row;
            double factor = a[i][k] /= a[k][k];
            for (int j = k + 1; j < n; j++) a[i][j] -= factor * a[k][j];
        }, (Object) a);
    }

    private static Case attention(int[] sizes) {
        int heads = sizes[0], width = sizes[1], n = sizes[2];
        float[] q = floats(heads * width), keys = floats(n * width), weights = new float[heads * n], out = q.clone();
        return Case.of(heads, h -> {
            float total = 0;
            for (int p = 0; p < n; p++) {
                float dot = 0;
                for (int c = 0; c < width; c++) dot += q[h * width + c] * keys[p * width + c];
                total += weights[h * n + p] = dot * dot;
            }
            Arrays.fill(out, h * width, (h + 1) * width, 0);
            for (int p = 0; p < n; p++) {
                float share = weights[h * n + p] / total;
                for (int c = 0; c < width; c++) out[h * width + c] += share * keys[p * width + c];
            }
        }, weights, out);
    }

    /** Only one thread can run the first loop, and all need its result. */
    private static Case scanned(int[] sizes) {
        int m = sizes[1];
        float[] x = floats(sizes[0] * m);
        return Case.of(sizes[0], row -> {
            float total = 0;
            for (int j = 0; j < m; j++) x[row * m + j] = total += x[row * m + j];
            for (int j = 0; j < m; j++) x[row * m + j] /= total;
        }, x);
    }

    /** The operator shows any change of the order. */
    private static Case tree(int[] sizes) {
        int m = sizes[1];
        int[] w = new Random(m).ints((long) sizes[0] * m).toArray(), y = new int[sizes[0]];
        return Case.of(y.length, r -> y[r] = Sunda.reduceInt(m, r, j -> w[r * m + j], (a, b) -> 31 * a + (b ^ b >>> 7)), y);
    }

    private static Case series(int[] sizes) {
        int terms = sizes[1];
        double[] sums = new double[sizes[0]];
        return Case.of(sums.length, r -> sums[r] = Sunda.reduceDouble(terms, 0, j -> 1.0 / (j + r + 1), Double::sum), sums);
    }

    private static Case reversed(int[] sizes) {
        int m = sizes[1];
        float[] x = floats(sizes[0] * m);
        return Case.of(sizes[0], r -> {
            short[] own = new short[m];
            Sunda.forEach(m, j -> own[j] = (short) (x[r * m + j] * 1e6f));
            float total = Sunda.reduceFloat(m, 0, j -> own[j] * 0.1f, Float::sum);
            Sunda.forEach(m, j -> x[r * m + j] = own[m - 1 - j] - total);
        }, x);
    }

    private static Case steps(int[] sizes) {
        int m = sizes[1];
        float[] x = floats(sizes[0] * m), y = new float[x.length];
        return Case.of(sizes[0], r -> {
            for (int step = 0; step <= r; step++) {
                Sunda.forEach(m, j -> y[r * m + j] = x[r * m + (j + 1) % m] * 0.7f);
                Sunda.forEach(m, j -> x[r * m + j] -= y[r * m + m - 1 - j]);
            }
        }, x, y);
    }
}
