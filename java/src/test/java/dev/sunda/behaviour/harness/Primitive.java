package dev.sunda.behaviour.harness;

import java.lang.reflect.Array;
import java.util.List;
import java.util.Locale;
import java.util.Random;

/** The eight primitive types, with the values at which implementations tend to go wrong, the worst first. */
public enum Primitive {
    BOOLEAN(boolean.class, false, true),
    BYTE(byte.class, (byte) -128, (byte) -1, (byte) 0, (byte) 127, (byte) 1, (byte) 33, (byte) -77),
    SHORT(short.class, (short) -32768, (short) -1, (short) 0, (short) 32767, (short) 1, (short) 128, (short) -129),
    CHAR(char.class, (char) 0xffff, (char) 0x8000, (char) 0, (char) 0x7fff, (char) 1, (char) 128, (char) 256),
    INT(int.class, Integer.MIN_VALUE, -1, 0, Integer.MAX_VALUE, 1, 33, -7, 2, 3, 7, 10, 32, -8, 64, 1 << 30, 641,
            31, 63, -2, 127, 128, -129, 32768, 65535, 46341, (1 << 24) + 1, 400_000_017, Integer.MIN_VALUE + 1),
    LONG(long.class, Long.MIN_VALUE, -1L, 0L, Long.MAX_VALUE, 1L, 65L, -7L, 2L, 3L, 7L, 10L, 64L, -8L, 1L << 32,
            1L << 62, 1_000_000_007L, 32L, 63L, 1L << 31, -(1L << 31), (1L << 31) - 1, (1L << 32) - 1, 3_037_000_500L,
            (1L << 53) + 1, (1L << 60) + (1L << 36) + 1, 0x9e3779b97f4a7c15L, Long.MIN_VALUE + 1),
    FLOAT(float.class, Float.NaN, -0f, 0f, Float.POSITIVE_INFINITY, Float.MIN_VALUE, -1.5f, Float.MAX_VALUE, 1f, -1f,
            2f, 3f, 0.1f, Float.NEGATIVE_INFINITY, Float.MIN_NORMAL, 0.5f, -0.5f, 2.5f, 0.49999997f, -1e-42f, 300.7f,
            -70000.5f, 8388609f, 0x1p31f, -0x1p31f, 2147483520f, 3e9f, 0x1p63f, -1e19f, -Float.MAX_VALUE),
    DOUBLE(double.class, Double.NaN, -0.0, 0.0, Double.POSITIVE_INFINITY, Double.MIN_VALUE, -1.5, Double.MAX_VALUE,
            1.0, -1.0, 2.0, 3.0, 0.1, Double.NEGATIVE_INFINITY, Double.MIN_NORMAL, 0.5, -0.5, 2.5,
            0.49999999999999994, -1e-310, 300.7, -70000.5, 0x1p52 + 1, 2147483647.5, -2147483648.5, 0x1p31, 0x1p63,
            -1e19, 1e22, 1e-45, 3.5e38, 1 + 0x1p-24, Math.PI, 710.0, -745.0, -Double.MAX_VALUE);

    private final Class<?> type;
    private final List<Object> edges;

    Primitive(Class<?> type, Object... edges) {
        this.type = type;
        this.edges = List.of(edges);
    }

    public static Primitive of(Class<?> type) {
        return valueOf(type.getName().toUpperCase(Locale.ROOT));
    }

    public List<Object> edges() {
        return edges;
    }

    /** The edge values in turn, without end. */
    public Object edge(int index) {
        return edges.get(index % edges.size());
    }

    public boolean isFloating() {
        return this == FLOAT || this == DOUBLE;
    }

    /** An edge value one time in four, otherwise an ordinary one of any sign and of mixed magnitude. */
    public Object sample(Random random) {
        if (random.nextInt(4) == 0) return edge(random.nextInt(edges.size()));
        double real = Math.scalb(random.nextDouble() * 2 - 1, random.nextInt(14) - 3);
        return switch (this) {
            case BOOLEAN -> random.nextBoolean();
            case BYTE -> (byte) random.nextInt();
            case SHORT -> (short) random.nextInt();
            case CHAR -> (char) random.nextInt();
            case INT -> random.nextInt() >> random.nextInt(32);
            case LONG -> random.nextLong() >> random.nextInt(64);
            case FLOAT -> (float) real;
            case DOUBLE -> real;
        };
    }

    public Object newArray(int length) {
        return Array.newInstance(type, length);
    }

    /** An array of samples, which the seed determines. */
    public Object samples(int length, long seed) {
        Random random = new Random(seed);
        Object array = newArray(length);
        for (int k = 0; k < length; k++) Array.set(array, k, sample(random));
        return array;
    }

    /** A constant expression of this type, safe to use as the operand of any operator. */
    public String literal(Object value) {
        String text = switch (this) {
            case BOOLEAN, INT -> value.toString();
            case BYTE, SHORT -> "((" + this + ") " + value + ")";
            case CHAR -> "((char) " + (int) (Character) value + ")";
            case LONG -> value + "L";
            case FLOAT -> floatingLiteral("Float", ((Float) value).doubleValue(), value + "f");
            case DOUBLE -> floatingLiteral("Double", (Double) value, value.toString());
        };
        return text.startsWith("-") ? "(" + text + ")" : text;
    }

    private static String floatingLiteral(String box, double value, String finite) {
        if (Double.isNaN(value)) return box + ".NaN";
        if (Double.isInfinite(value)) return box + (value > 0 ? ".POSITIVE_INFINITY" : ".NEGATIVE_INFINITY");
        return finite;
    }

    /** The type's keyword. */
    @Override
    public String toString() {
        return type.getName();
    }
}
