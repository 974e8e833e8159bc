package dev.sunda.bench;

import static dev.sunda.bench.RandomArrays.doubles;
import static dev.sunda.bench.RandomArrays.floats;

import java.util.SplittableRandom;

/**
 * Jobs over primitive arrays, written as a Java programmer would write them for a parallel stream.
 * They are the yardstick for speed: no hints, no special types, and no edits to suit a compiler.
 */
final class ArrayWorkloads {
    /** Bound by memory bandwidth. */
    static Workload saxpy() {
        int n = Scale.linear(1 << 24);
        float a = 2.5f;
        float[] x = floats(n, -1, 1, 1), y = floats(n, -1, 1, 2), out = new float[n];
        return new Workload(n, i -> out[i] = a * x[i] + y[i], out, true);
    }

    /** Neighbouring items leave the loop at different times. */
    static Workload mandelbrot() {
        int width = 1024, height = Scale.linear(768), limit = 256;
        int[] out = new int[width * height];
        return new Workload(out.length, i -> {
            float cr = -2f + (i % width) * (3f / width), ci = -1f + (i / width) * (2f / height);
            float zr = 0, zi = 0;
            int count = 0;
            while (count < limit && zr * zr + zi * zi <= 4f) {
                float next = zr * zr - zi * zi + cr;
                zi = 2 * zr * zi + ci;
                zr = next;
                count++;
            }
            out[i] = count;
        }, out, true);
    }

    /** Calls, exp, log and sqrt in double precision. */
    static Workload blackScholes() {
        int n = Scale.linear(1 << 21);
        double rate = 0.02, vol = 0.3;
        double[] spot = doubles(n, 5, 30, 3), strike = doubles(n, 1, 100, 4), years = doubles(n, 0.25, 10, 5);
        double[] call = new double[n];
        return new Workload(n, i -> {
            double spread = vol * Math.sqrt(years[i]);
            double d1 = (Math.log(spot[i] / strike[i]) + (rate + vol * vol / 2) * years[i]) / spread;
            call[i] = spot[i] * normalCdf(d1) - strike[i] * Math.exp(-rate * years[i]) * normalCdf(d1 - spread);
        }, call, false);
    }

    private static double normalCdf(double d) {
        double k = 1 / (1 + 0.2316419 * Math.abs(d));
        double poly = k * (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))));
        double tail = 0.3989422804014327 * Math.exp(-d * d / 2) * poly;
        return d > 0 ? 1 - tail : tail;
    }

    /** An inner loop whose loads are the same for every item. */
    static Workload nbody() {
        int n = Scale.root(4096, 2);
        float[] x = floats(n, -1, 1, 6), y = floats(n, -1, 1, 7), z = floats(n, -1, 1, 8), mass = floats(n, 0.5f, 2, 9);
        float[] acc = new float[3 * n];
        return new Workload(n, i -> {
            float ax = 0, ay = 0, az = 0;
            for (int j = 0; j < n; j++) {
                float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
                float r2 = dx * dx + dy * dy + dz * dz + 1e-4f;
                float pull = mass[j] / (r2 * (float) Math.sqrt(r2));
                ax += dx * pull;
                ay += dy * pull;
                az += dz * pull;
            }
            acc[3 * i] = ax;
            acc[3 * i + 1] = ay;
            acc[3 * i + 2] = az;
        }, acc, true);
    }

    /** A flat index split into row and column, as most people write it. */
    static Workload matmul() {
        int n = Scale.root(500, 3);
        float[] a = floats(n * n, -1, 1, 10), b = floats(n * n, -1, 1, 11), c = new float[n * n];
        return new Workload(c.length, i -> {
            int row = i / n, col = i % n;
            float sum = 0;
            for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + col];
            c[i] = sum;
        }, c, true);
    }

    /** A 5x5 filter over bytes, clamped at the edges. */
    static Workload convolve() {
        int width = 1920, height = Scale.linear(1080);
        byte[] image = new byte[width * height], out = new byte[image.length];
        new SplittableRandom(12).nextBytes(image);
        float[] weights = floats(25, 0, 0.08f, 13);
        return new Workload(out.length, i -> {
            int x = i % width, y = i / width;
            float sum = 0;
            for (int dy = -2; dy <= 2; dy++) {
                for (int dx = -2; dx <= 2; dx++) {
                    int sx = Math.min(Math.max(x + dx, 0), width - 1), sy = Math.min(Math.max(y + dy, 0), height - 1);
                    sum += weights[(dy + 2) * 5 + dx + 2] * (image[sy * width + sx] & 0xff);
                }
            }
            out[i] = (byte) Math.min((int) sum, 255);
        }, out, true);
    }

    /** Arrays of arrays: the nearest of 32 centres in 8 dimensions. */
    static Workload kmeans() {
        int n = Scale.linear(1 << 17), dims = 8;
        float[] points = floats(n * dims, 0, 1, 14);
        float[][] centres = new float[32][];
        for (int c = 0; c < centres.length; c++) centres[c] = floats(dims, 0, 1, 100 + c);
        int[] nearest = new int[n];
        return new Workload(n, i -> {
            float best = Float.MAX_VALUE;
            for (int c = 0; c < centres.length; c++) {
                float distance = 0;
                for (int d = 0; d < dims; d++) {
                    float delta = points[i * dims + d] - centres[c][d];
                    distance += delta * delta;
                }
                if (distance < best) {
                    best = distance;
                    nearest[i] = c;
                }
            }
        }, nearest, true);
    }

    /** Trigonometry: kilometres from one place to a million others. */
    static Workload haversine() {
        int n = Scale.linear(1 << 20);
        double lat0 = Math.toRadians(-6.2), lon0 = Math.toRadians(106.8);
        double[] lat = doubles(n, -80, 80, 15), lon = doubles(n, -180, 180, 16), km = new double[n];
        return new Workload(n, i -> {
            double p = Math.toRadians(lat[i]), q = Math.toRadians(lon[i]);
            double h = Math.pow(Math.sin((p - lat0) / 2), 2)
                    + Math.cos(lat0) * Math.cos(p) * Math.pow(Math.sin((q - lon0) / 2), 2);
            km[i] = 12742 * Math.atan2(Math.sqrt(h), Math.sqrt(1 - h));
        }, km, false);
    }

    /** Integer work, partly inside JDK methods. */
    static Workload hashMix() {
        int[] out = new int[Scale.linear(1 << 20)];
        return new Workload(out.length, i -> {
            int h = i;
            for (int round = 0; round < 32; round++) {
                h = Integer.rotateLeft(h * 0xCC9E2D51, 15) * 0x1B873593 + round;
                h ^= h >>> 16;
            }
            out[i] = Math.floorMod(h, 1000) + Integer.bitCount(h);
        }, out, true);
    }

    /** Irregular: rows of different lengths and scattered reads. Lanes help little here; they must not hurt. */
    static Workload spmv() {
        int rows = Scale.linear(1 << 18);
        SplittableRandom random = new SplittableRandom(17);
        int[] start = new int[rows + 1];
        for (int r = 0; r < rows; r++) start[r + 1] = start[r] + 1 + random.nextInt(32);
        int[] column = random.ints(start[rows], 0, rows).toArray();
        double[] value = doubles(column.length, -1, 1, 18), x = doubles(rows, -1, 1, 19), y = new double[rows];
        return new Workload(rows, r -> {
            double sum = 0;
            for (int k = start[r]; k < start[r + 1]; k++) sum += value[k] * x[column[k]];
            y[r] = sum;
        }, y, true);
    }

    private ArrayWorkloads() {}
}
