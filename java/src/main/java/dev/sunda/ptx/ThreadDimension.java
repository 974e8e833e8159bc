package dev.sunda.ptx;

/**
 * An axis of a grid of threads, as {@link ParallelOver} and {@link Warp} name it.
 *
 * <pre>{@code
 * static void fill(int[] image, int width, @Warp(dimension = X) int column, @Warp(dimension = Y) int row) {
 *     image[row * width + column] = row ^ column;
 * }
 * }</pre>
 */
public enum ThreadDimension {
    /** The axis along which threads are neighbours, and so the one for consecutive array elements. */
    X,
    /** The second axis. */
    Y,
    /** The third axis. */
    Z
}
