package dev.sunda.behaviour.data;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.filled;
import static dev.sunda.behaviour.harness.Samples.ints;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.InEachWay;
import dev.sunda.behaviour.harness.Oracle;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

/** Loops in which every item walks the same objects, so that a device may do part of each round once for many items. */
@Tag("behaviour")
@Tag("every-device")
@Tag("heap")
class SharedListsTest extends CaseSuite {
    private static final int ITEMS = 70;

    private record Point(float x, double y, byte z) {}

    private interface Shape {
        long measure(int item);
    }

    private record Ball(Point centre, long radius) implements Shape {
        @Override
        public long measure(int item) {
            return (long) (centre.x() * centre.x() * item + centre.y() / 3) + centre.z() * item + radius * radius;
        }
    }

    private record Grid(int[] cells, int step) implements Shape {
        @Override
        public long measure(int item) {
            return cells[item % 5] + 1000 / step;
        }
    }

    private static Ball ball(int k) {
        return new Ball(new Point(k * 0.5f, k * 1e9, (byte) (k * 37)), k * 0x1_0001L);
    }

    private static List<Shape> scene(int count) {
        List<Shape> scene = new ArrayList<>();
        for (int k = 0; k < count; k++) scene.add(k % 3 == 1 ? new Grid(ints(5 + k), k) : ball(k));
        return scene;
    }

    private static Case walk(int items, List<Shape> scene) {
        int[] out = new int[items];
        return Case.of(items, i -> {
            int hash = 0;
            for (Shape shape : scene) hash = mix(hash, shape.measure(i));
            out[i] = hash;
        }, out);
    }

    @InEachWay
    void listsShorterAndLongerThanABlockOrATable(Device device) {
        for (int count : new int[] {23, 0, 1, 256, 257, 5}) {
            for (int items : new int[] {1, ITEMS}) Oracle.check(device, () -> walk(items, scene(count)));
        }
        Oracle.check(device, () -> walk(1500, scene(7)));
    }

    private static Case walkAfterStores(Shape odd, int place) {
        List<Shape> scene = scene(11);
        scene.set(place, odd);
        long[] out = new long[ITEMS];
        return Case.throwing(ITEMS, i -> {
            int left = i;
            for (Shape shape : scene) {
                if (left-- == 0) break;
                out[i] += shape.measure(i);
            }
        }, out);
    }

    @InEachWay
    void onlyItemsThatGetToABadObjectThrow(Device device) {
        Shape[] odd = {null, new Ball(null, 1), new Grid(null, 1), new Grid(ints(2), 1), new Grid(ints(5), 0)};
        for (Shape shape : odd) {
            for (int place : new int[] {0, 6, 10}) Oracle.check(device, () -> walkAfterStores(shape, place));
        }
    }

    static Case nestedAndConsecutiveLoops() {
        Ball[] lights = filled(new Ball[3], k -> ball(k + 40)), balls = filled(new Ball[19], SharedListsTest::ball);
        int[] out = new int[ITEMS];
        return Case.of(ITEMS, i -> {
            int hash = 0;
            for (Ball light : lights) {
                for (Ball ball : balls) hash = mix(hash, ball.measure(i + light.centre().z()));
            }
            for (Ball light : lights) hash = mix(hash, light.measure(hash));
            out[i] = hash;
        }, out);
    }

    private static Case range(int from, int to) {
        Ball[] balls = filled(new Ball[9], SharedListsTest::ball);
        int[] out = new int[ITEMS];
        return Case.of(ITEMS, i -> {
            for (int k = from; k <= to; k++) out[i] = mix(out[i], balls[k - from].measure(i));
        }, out);
    }

    @InEachWay
    void boundsThatAreCaptured(Device device) {
        Oracle.check(device, () -> range(-4, 4));
        Oracle.check(device, () -> range(7, 16).throwingIf(true));
        Oracle.check(device, () -> range(Integer.MAX_VALUE - 3, Integer.MAX_VALUE).throwingIf(true));
        Oracle.check(device, () -> range(5, 2));
    }

    @InEachWay
    void mapOfAReduction(Device device) {
        Ball[] balls = filled(new Ball[13], SharedListsTest::ball);
        IntToLongFunction map = i -> {
            long sum = 0;
            for (Ball ball : balls) sum += ball.measure(i);
            return sum;
        };
        long expected = IntStream.range(0, 300).mapToLong(map).sum();
        device.select(true, () -> assertEquals(expected, Sunda.reduceLong(300, 0, map, Long::sum)));
    }

    static Case arrayOfAnObjectThatTheItemWrites() {
        int[] cells = new int[1];
        Grid[] grids = new Grid[9];
        Arrays.setAll(grids, k -> new Grid(cells, k + 1));
        return Case.of(1, i -> {
            for (Grid grid : grids) cells[i] += grid.cells()[0] * 3 + 1000 / grid.step();
        }, cells);
    }
}
