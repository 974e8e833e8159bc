package dev.sunda.internal;

/**
 * What kernels run in place of the methods behind {@code Arrays.equals}, {@code mismatch} and {@code compare} that the
 * JDK has only in terms of raw memory. The compiler finds them by name and descriptor. Callers have checked the ranges.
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

    private DeviceArrays() {}
}
