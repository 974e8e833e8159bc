package example.llm;

import dev.sunda.Sunda;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * Weights. They keep the type that they have in the file, since reading them is most of a token's time.
 *
 * @param values a {@code short[]} of 16-bit numbers, or a {@code float[]}
 */
record Matrix(int rows, int columns, Type type, Layout layout, Object values) {
    /** Named as in safetensors. */
    enum Type { BF16, F16, F32 }

    /** The rows in a panel: four vectors of AVX-512, which is enough to hide an addition's latency. */
    private static final int PANEL = 64;

    private interface Elements {
        float at(int index);
    }

    Matrix(int rows, int columns, Type type, Object values) {
        this(rows, columns, type, Layout.ROWS, values);
    }

    /** Sets {@code out} to the product with {@code x}. */
    void times(float[] x, float[] out) {
        Elements w = elements();
        int n = columns;
        switch (layout) {
            case ROWS -> Sunda.forEach(rows,
                    row -> out[row] = Sunda.reduceFloat(n, 0, j -> w.at(row * n + j) * x[j], Float::sum));
            case PANELS -> Sunda.forEach(rows, row -> {
                float sum = 0;
                for (int j = 0; j < n; j++) sum = Math.fma(w.at(inPanels(row, j, n)), x[j], sum);
                out[row] = sum;
            });
        }
    }

    void copyRow(int row, float[] out) {
        Elements w = elements();
        switch (layout) {
            case ROWS -> Sunda.forEach(columns, j -> out[j] = w.at(row * columns + j));
            case PANELS -> Sunda.forEach(columns, j -> out[j] = w.at(inPanels(row, j, columns)));
        }
    }

    private static int inPanels(int row, int column, int columns) {
        return (row / PANEL * columns + column) * PANEL + row % PANEL;
    }

    /** Sunda inlines the lambda that this gives, so each type gets a kernel of its own. */
    private Elements elements() {
        if (values instanceof float[] floats) return i -> floats[i];
        short[] bits = (short[]) values;
        return type == Type.BF16 ? i -> Float.intBitsToFloat(bits[i] << 16) : i -> Float.float16ToFloat(bits[i]);
    }

    // The rest is for loading, and starts from the layout of the file.

    float[] toFloats() {
        Elements w = elements();
        float[] floats = new float[rows * columns];
        for (int i = 0; i < floats.length; i++) floats[i] = w.at(i);
        return floats;
    }

    /** One matrix with the rows of all, so that their products with one vector take one launch. */
    static Matrix stack(Matrix... parts) {
        Matrix first = parts[0];
        if (Arrays.stream(parts).anyMatch(part -> part.type != first.type)) {
            return stack(Arrays.stream(parts)
                    .map(part -> new Matrix(part.rows, part.columns, Type.F32, part.toFloats()))
                    .toArray(Matrix[]::new));
        }
        int rows = Arrays.stream(parts).mapToInt(Matrix::rows).sum(), filled = 0;
        Object values = first.newValues(rows);
        for (Matrix part : parts) {
            System.arraycopy(part.values, 0, values, filled, part.rows * part.columns);
            filled += part.rows * part.columns;
        }
        return new Matrix(rows, first.columns, first.type, values);
    }

    Matrix in(Layout wanted) {
        if (wanted == Layout.ROWS) return this;
        Object panels = newValues(Math.ceilDiv(rows, PANEL) * PANEL);
        IntStream.range(0, rows).parallel().forEach(row -> {
            for (int j = 0; j < columns; j++) {
                int from = row * columns + j, to = inPanels(row, j, columns);
                if (values instanceof short[] bits) ((short[]) panels)[to] = bits[from];
                else ((float[]) panels)[to] = ((float[]) values)[from];
            }
        });
        return new Matrix(rows, columns, type, wanted, panels);
    }

    private Object newValues(int rows) {
        return Array.newInstance(values.getClass().componentType(), Math.multiplyExact(rows, columns));
    }
}
