package dev.sunda.internal.launch;

import dev.sunda.IntBiConsumer;
import dev.sunda.IntTriConsumer;
import java.util.function.Consumer;
import java.util.function.IntConsumer;

/**
 * What a kernel runs in place of {@link Launcher}'s methods of the same name, for a launch inside an item. The first
 * exception is then that of the lowest index, and no higher item has begun.
 */
public final class NestedLoops {
    public static void forEach(int count, IntConsumer body) {
        for (int index = 0; index < count; index++) {
            body.accept(index);
        }
    }

    public static void forEach(int width, int height, IntBiConsumer body) {
        int rows = Grids.cells(width, height) > 0 ? height : 0;
        for (int y = 0; y < rows; y++) {
            for (int x = 0; x < width; x++) {
                body.accept(x, y);
            }
        }
    }

    public static void forEach(int width, int height, int depth, IntTriConsumer body) {
        int layers = Grids.cells(width, height, depth) > 0 ? depth : 0;
        for (int z = 0; z < layers; z++) {
            for (int y = 0; y < height; y++) {
                for (int x = 0; x < width; x++) {
                    body.accept(x, y, z);
                }
            }
        }
    }

    @SuppressWarnings("unchecked")
    public static void forEach(Object[] items, Consumer<?> body) {
        for (Object item : items) {
            ((Consumer<Object>) body).accept(item);
        }
    }

    private NestedLoops() {}
}
