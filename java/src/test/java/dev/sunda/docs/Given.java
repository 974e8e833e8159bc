package dev.sunda.docs;

import dev.sunda.ptx.PtxBackend;
import java.util.Collections;

/** The names that samples use without declaring them. */
public abstract class Given {
    protected record Matrix(int a, int b, int c, int d) {
        public Matrix times(Matrix m) {
            return new Matrix(a * m.a + b * m.c, a * m.b + b * m.d, c * m.a + d * m.c, c * m.b + d * m.d);
        }
    }

    protected final int width = 20, height = 10, depth = 3, n = width * height;
    protected final float gain = 2;
    protected final float[] x = new float[n], out = new float[n], spot = new float[n], strike = new float[n],
            values = new float[n], table = new float[n], heat = new float[n], next = new float[n];
    protected final double[] a = new double[n], b = new double[n];
    protected final int[] where = new int[n], counts = new int[n], pixels = new int[n], data = new int[n];
    protected final long[] longs = new long[n];
    protected final float[][][] voxels = new float[depth][height][width];
    protected final Matrix[] transforms = Collections.nCopies(n, new Matrix(1, 1, 1, 0)).toArray(Matrix[]::new);
    protected final PtxBackend backend = PtxBackend.instance();
    protected final String ptx = """
            .version 6.3
            .target sm_70
            .address_size 64
            .visible .entry add(.param .u64 data, .param .s16 amount) {
                ret;
            }
            """;

    protected Given() {}

    public abstract void run() throws Throwable;

    protected static float price(float spot, float strike) {
        return Math.max(spot - strike, 0);
    }

    protected static int shade(int x, int y) {
        return x ^ y;
    }

    protected static float density(int x, int y, int z) {
        return x + y + z;
    }
}
