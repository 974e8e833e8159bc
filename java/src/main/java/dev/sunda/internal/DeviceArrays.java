package dev.sunda.internal;

/**
 * What kernels run in place of the methods on arrays that the JDK has only in terms of raw memory. The compiler finds
 * them by name and descriptor. Callers have checked the ranges.
 */
final class DeviceArrays {
    static int mismatch(long[] a, long[] b, int count) {
        return mismatch(a, 0, b, 0, count);
    }

    static int mismatch(long[] a, int startInA, long[] b, int startInB, int count) {
        int same = 0;
        while (same < count && a[startInA + same] == b[startInB + same]) same++;
        return same < count ? same : -1;
    }

    static int mismatch(double[] a, double[] b, int count) {
        return mismatch(a, 0, b, 0, count);
    }

    static int mismatch(double[] a, int startInA, double[] b, int startInB, int count) {
        int same = 0;
        while (same < count && Double.compare(a[startInA + same], b[startInB + same]) == 0) same++;
        return same < count ? same : -1;
    }

    /** Every platform that has kernels is little-endian. */
    static void uncheckedPutCharUTF16(byte[] text, int index, int character) {
        text[2 * index] = (byte) character;
        text[2 * index + 1] = (byte) (character >> 8);
    }

    private DeviceArrays() {}
}
