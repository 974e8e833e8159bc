package dev.sunda;

/**
 * The work of one cell of a three-dimensional grid.
 *
 * <pre>{@code
 * Sunda.forEach(width, height, depth, (x, y, z) -> voxels[z][y][x] = density(x, y, z));
 * }</pre>
 */
@FunctionalInterface
public interface IntTriConsumer {
    /**
     * Does the work of one cell.
     *
     * @param x the cell's column
     * @param y the cell's row
     * @param z the cell's layer
     */
    void accept(int x, int y, int z);
}
