package dev.sunda;

/**
 * The work of one cell of a two-dimensional grid.
 *
 * <pre>{@code
 * Sunda.forEach(width, height, (x, y) -> pixels[y * width + x] = shade(x, y));
 * }</pre>
 */
@FunctionalInterface
public interface IntBiConsumer {
    /**
     * Does the work of one cell.
     *
     * @param x the cell's column
     * @param y the cell's row
     */
    void accept(int x, int y);
}
