package dev.sunda.behaviour.harness;

/** Folds many results into one int, so that a kernel can check them all with a single store. */
public final class Hash {
    public static int mix(int hash, int value) {
        return (hash ^ hash >>> 15) * 0x2c1b3c6d + value;
    }

    public static int mix(int hash, long value) {
        return mix(mix(hash, (int) value), (int) (value >>> 32));
    }

    public static int mix(int hash, float value) {
        return mix(hash, Float.floatToIntBits(value));
    }

    public static int mix(int hash, double value) {
        return mix(hash, Double.doubleToLongBits(value));
    }

    public static int mix(int hash, boolean value) {
        return mix(hash, value ? 1231 : 1237);
    }

    private Hash() {}
}
