package dev.sunda.bench;

import static dev.sunda.bench.RandomArrays.doubles;
import static dev.sunda.bench.RandomArrays.floats;

import java.util.SplittableRandom;

/** Ten jobs of other kinds, which have no native peer. They show whether a gain carries over. */
final class OtherWorkloads {
    /** Signal processing: a filter of 48 taps, which is shorter at the start. */
    static Workload fir() {
        int n = 1 << 20;
        float[] signal = floats(n, -1, 1, 21), taps = floats(48, -0.1f, 0.1f, 22), out = new float[n];
        return new Workload(n, i -> {
            float sum = 0;
            for (int k = 0; k < taps.length; k++) {
                if (i - k >= 0) sum += taps[k] * signal[i - k];
            }
            out[i] = sum;
        }, out, true);
    }

    /** Search: where each key belongs in a sorted table. */
    static Workload binarySearch() {
        SplittableRandom random = new SplittableRandom(23);
        int[] table = random.ints(1 << 16).sorted().toArray(), keys = random.ints(1 << 19).toArray();
        int[] place = new int[keys.length];
        return new Workload(keys.length, i -> {
            int low = 0, high = table.length;
            while (low < high) {
                int middle = (low + high) >>> 1;
                if (table[middle] < keys[i]) low = middle + 1;
                else high = middle;
            }
            place[i] = low;
        }, place, true);
    }

    /** Geometry: which points lie in a polygon of 64 corners, by counting crossings. */
    static Workload pointInPolygon() {
        int n = 1 << 18, corners = 64;
        double[] radius = doubles(corners, 0.4, 1, 24), cx = new double[corners], cy = new double[corners];
        for (int k = 0; k < corners; k++) {
            cx[k] = radius[k] * Math.cos(2 * Math.PI * k / corners);
            cy[k] = radius[k] * Math.sin(2 * Math.PI * k / corners);
        }
        double[] x = doubles(n, -1, 1, 25), y = doubles(n, -1, 1, 26);
        byte[] isInside = new byte[n];
        return new Workload(n, i -> {
            boolean inside = false;
            for (int k = 0, j = corners - 1; k < corners; j = k++) {
                if ((cy[k] > y[i]) != (cy[j] > y[i])
                        && x[i] < (cx[j] - cx[k]) * (y[i] - cy[k]) / (cy[j] - cy[k]) + cx[k]) {
                    inside = !inside;
                }
            }
            isInside[i] = (byte) (inside ? 1 : 0);
        }, isInside, true);
    }

    /** Text: the edit distance from a query to each of many words, with a row of scratch for each item. */
    static Workload editDistance() {
        int words = 1 << 15, length = 16;
        char[] text = letters(words * length, 6, 27), query = letters(14, 6, 28);
        int[] distance = new int[words];
        return new Workload(words, i -> {
            int[] row = new int[query.length + 1];
            for (int q = 0; q <= query.length; q++) row[q] = q;
            for (int w = 0; w < length; w++) {
                int diagonal = row[0];
                row[0] = w + 1;
                for (int q = 1; q <= query.length; q++) {
                    int substituted = diagonal + (text[i * length + w] == query[q - 1] ? 0 : 1);
                    diagonal = row[q];
                    row[q] = Math.min(substituted, Math.min(row[q], row[q - 1]) + 1);
                }
            }
            distance[i] = row[query.length];
        }, distance, true);
    }

    /** Text: how much of a pattern matches at each place. Most items leave the loop at once. */
    static Workload prefixMatch() {
        int n = 1 << 22;
        char[] pattern = letters(12, 4, 29), text = letters(n + pattern.length, 4, 30);
        byte[] matched = new byte[n];
        return new Workload(n, i -> {
            int k = 0;
            while (k < pattern.length && text[i + k] == pattern[k]) k++;
            matched[i] = (byte) k;
        }, matched, true);
    }

    /** 64-bit integers: the steps of each number's Collatz sequence, which differ widely. */
    static Workload collatz() {
        int[] steps = new int[1 << 17];
        return new Workload(steps.length, i -> {
            long value = i + 1L;
            int count = 0;
            while (value != 1) {
                value = value % 2 == 0 ? value / 2 : 3 * value + 1;
                count++;
            }
            steps[i] = count;
        }, steps, true);
    }

    /** 64-bit integers: powers modulo a prime that is known only at the launch. */
    static Workload modPow() {
        long modulus = 1_000_000_007L, exponent = modulus - 2;
        long[] bases = new SplittableRandom(31).longs(1 << 16, 1, modulus).toArray(), out = new long[bases.length];
        return new Workload(bases.length, i -> {
            long result = 1, square = bases[i];
            for (long rest = exponent; rest > 0; rest >>= 1) {
                if ((rest & 1) == 1) result = result * square % modulus;
                square = square * square % modulus;
            }
            out[i] = result;
        }, out, true);
    }

    /** A stencil: one step of diffusion in a cube, whose faces stay as they are. */
    static Workload diffuse() {
        int size = 100, plane = size * size;
        float[] now = floats(size * plane, 0, 1, 32), next = new float[now.length];
        return new Workload(now.length, i -> {
            int x = i % size, y = i / size % size, z = i / plane;
            if (x == 0 || y == 0 || z == 0 || x == size - 1 || y == size - 1 || z == size - 1) {
                next[i] = now[i];
                return;
            }
            float around = now[i - 1] + now[i + 1] + now[i - size] + now[i + size] + now[i - plane] + now[i + plane];
            next[i] = now[i] + 0.1f * (around - 6 * now[i]);
        }, next, true);
    }

    /** A neural network's dense layer over a batch, with a row of weights for each output. */
    static Workload denseLayer() {
        int batch = 256, inputs = 384, outputs = 256;
        float[] x = floats(batch * inputs, -1, 1, 33), weights = floats(outputs * inputs, -0.1f, 0.1f, 34);
        float[] bias = floats(outputs, -1, 1, 35), y = new float[batch * outputs];
        return new Workload(y.length, i -> {
            int sample = i / outputs, unit = i % outputs;
            float sum = bias[unit];
            for (int k = 0; k < inputs; k++) sum += weights[unit * inputs + k] * x[sample * inputs + k];
            y[i] = Math.max(sum, 0);
        }, y, true);
    }

    /** A neural network's softmax, with a row for each item. */
    static Workload softmax() {
        int rows = 1 << 14, classes = 100;
        double[] logits = doubles(rows * classes, -8, 8, 36), p = new double[logits.length];
        return new Workload(rows, r -> {
            double top = Double.NEGATIVE_INFINITY, sum = 0;
            for (int c = 0; c < classes; c++) top = Math.max(top, logits[r * classes + c]);
            for (int c = 0; c < classes; c++) {
                p[r * classes + c] = Math.exp(logits[r * classes + c] - top);
                sum += p[r * classes + c];
            }
            for (int c = 0; c < classes; c++) p[r * classes + c] /= sum;
        }, p, false);
    }

    private static char[] letters(int n, int alphabet, long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        char[] text = new char[n];
        for (int i = 0; i < n; i++) text[i] = (char) ('a' + random.nextInt(alphabet));
        return text;
    }

    private OtherWorkloads() {}
}
