package dev.sunda.behaviour.launches;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.fail;

import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.OnEveryDevice;
import dev.sunda.behaviour.harness.Usage;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code forEach} over two and three dimensions. */
@Tag("behaviour")
@Tag("every-device")
class CellsTest {
    private static final int[][] EXTENTS = {{1, 1, 1}, {1, 70, 3}, {70, 1, 3}, {3, 5, 7}, {64, 9, 2}, {101, 7, 5}};

    @OnEveryDevice
    void eachCellOfAPlaneRunsOnce(Device device) {
        for (int[] extents : EXTENTS) {
            int width = extents[0], height = extents[1];
            int[] actual = new int[width * height], expected = actual.clone();
            for (int y = 0; y < height; y++) {
                for (int x = 0; x < width; x++) expected[y * width + x] = 1 + x + 1000 * y;
            }
            Usage usage = Usage.of(device, () -> device.select(true, () ->
                    Sunda.forEach(width, height, (x, y) -> actual[y * width + x] += 1 + x + 1000 * y)));
            assertArrayEquals(expected, actual);
            assertEquals(actual.length, usage.items());
        }
    }

    @OnEveryDevice
    void eachCellOfASpaceRunsOnce(Device device) {
        for (int[] extents : EXTENTS) {
            int width = extents[0], height = extents[1], depth = extents[2];
            int[][][] actual = new int[depth][height][width], expected = new int[depth][height][width];
            for (int z = 0; z < depth; z++) {
                for (int y = 0; y < height; y++) {
                    for (int x = 0; x < width; x++) expected[z][y][x] = 1 + x + 1000 * y + 1_000_000 * z;
                }
            }
            Usage usage = Usage.of(device, () -> device.select(true, () -> Sunda.forEach(
                    width, height, depth, (x, y, z) -> actual[z][y][x] += 1 + x + 1000 * y + 1_000_000 * z)));
            assertArrayEquals(expected, actual);
            assertEquals(width * height * depth, usage.items());
        }
    }

    @OnEveryDevice
    void theFirstFailingCellOfTheFirstFailingRowThrows(Device device) {
        int[][] rows = {new int[50], new int[50], new int[40], new int[3]};
        Throwable thrown = assertThrows(ArrayIndexOutOfBoundsException.class, () ->
                device.select(true, () -> Sunda.forEach(50, 4, (x, y) -> rows[y][x] = 1)));
        assertEquals("Index 40 out of bounds for length 40", thrown.getMessage());
        assertEquals(2, rows[1][49] + rows[2][39]);
    }

    @Test
    void anExtentThatIsNotPositiveRunsNothing() {
        Sunda.forEach(-2, -3, (x, y) -> fail());
        Sunda.forEach(0, Integer.MAX_VALUE, (x, y) -> fail());
        Sunda.forEach(Integer.MAX_VALUE, Integer.MAX_VALUE, -1, (x, y, z) -> fail());
        assertThrows(NullPointerException.class, () -> Sunda.forEach(0, 0, null));
    }

    @Test
    void tooManyCellsAreRefusedAtOnce() {
        Throwable thrown =
                assertThrows(IllegalArgumentException.class, () -> Sunda.forEach(65536, 32768, (x, y) -> fail()));
        assertEquals("a grid of 65536 by 32768 has more than 2147483647 cells", thrown.getMessage());
        int most = Integer.MAX_VALUE;
        assertThrows(IllegalArgumentException.class, () -> Sunda.forEach(most, most, most, (x, y, z) -> fail()));
    }
}
