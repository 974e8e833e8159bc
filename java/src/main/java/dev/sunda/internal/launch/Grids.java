package dev.sunda.internal.launch;

import dev.sunda.IntBiConsumer;
import dev.sunda.IntTriConsumer;
import java.util.Arrays;
import java.util.stream.Collectors;

/** Numbers the cells of a grid, with x varying fastest. The compiler sees the divisions as rows and columns. */
public final class Grids {
    /** An extent that is not positive leaves no cells. */
    public static int cells(int... extents) {
        long cells = 1;
        for (int extent : extents) {
            cells = Math.min(cells * Math.max(extent, 0), Integer.MAX_VALUE + 1L);
        }
        if (cells > Integer.MAX_VALUE) {
            String size = Arrays.stream(extents).mapToObj(String::valueOf).collect(Collectors.joining(" by "));
            throw new IllegalArgumentException("a grid of " + size + " has more than " + Integer.MAX_VALUE + " cells");
        }
        return (int) cells;
    }

    public record Plane(int width, IntBiConsumer subject) implements Wrapper {
        @Override
        public void accept(int cell) {
            subject.accept(cell % width, cell / width);
        }

        @Override
        public void acceptAll(int from, int to) {
            for (int y = from / width, x = from % width, left = to - from; left > 0; y++, x = 0) {
                int end = x + Math.min(left, width - x);
                for (left -= end - x; x < end; x++) {
                    subject.accept(x, y);
                }
            }
        }
    }

    public record Space(int width, int height, IntTriConsumer subject) implements Wrapper {
        @Override
        public void accept(int cell) {
            int row = cell / width;
            subject.accept(cell % width, row % height, row / height);
        }

        @Override
        public void acceptAll(int from, int to) {
            for (int row = from / width, x = from % width, left = to - from; left > 0; row++, x = 0) {
                int end = x + Math.min(left, width - x), y = row % height, z = row / height;
                for (left -= end - x; x < end; x++) {
                    subject.accept(x, y, z);
                }
            }
        }
    }

    private Grids() {}
}
