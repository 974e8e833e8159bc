package dev.sunda;

import java.util.function.IntConsumer;
import java.util.function.IntToLongFunction;
import java.util.function.LongBinaryOperator;
import java.util.stream.IntStream;

/**
 * Ahead of the jar on a class path, this makes the example's own bytecode run on parallel streams. As in a program that
 * was written for streams, only the outer loops are parallel. The example's float reductions are all inner loops.
 */
public final class Sunda {
    private static boolean isRunning;

    public static void forEach(int n, IntConsumer body) {
        if (isRunning) {
            for (int i = 0; i < n; i++) body.accept(i);
            return;
        }
        isRunning = true;
        IntStream.range(0, n).parallel().forEach(body);
        isRunning = false;
    }

    public static void forEach(int width, int height, IntBiConsumer body) {
        forEach(height, y -> {
            for (int x = 0; x < width; x++) body.accept(x, y);
        });
    }

    public static float reduceFloat(int n, float identity, IntToFloatFunction map, FloatBinaryOperator operator) {
        float total = identity;
        for (int i = 0; i < n; i++) total = operator.applyAsFloat(total, map.applyAsFloat(i));
        return total;
    }

    public static long reduceLong(int n, long identity, IntToLongFunction map, LongBinaryOperator operator) {
        return IntStream.range(0, n).parallel().mapToLong(map).reduce(identity, operator);
    }

    private Sunda() {}
}
