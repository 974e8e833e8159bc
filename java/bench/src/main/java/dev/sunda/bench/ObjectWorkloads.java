package dev.sunda.bench;

import static dev.sunda.bench.RandomArrays.floats;

import java.util.ArrayList;
import java.util.List;

/** Jobs that allocate objects. As with {@link ArrayWorkloads}, they are never edited to suit the compiler. */
final class ObjectWorkloads {
    /** A small mutable object for each item, and a branch that no predictor can learn. */
    static Workload monteCarlo() {
        int[] hits = new int[Scale.linear(1 << 15)];
        return new Workload(hits.length, i -> {
            XorShift random = new XorShift(i * 0x9E3779B9 | 1);
            int inside = 0;
            for (int trial = 0; trial < 512; trial++) {
                float x = random.nextFloat(), y = random.nextFloat();
                if (x * x + y * y <= 1f) inside++;
            }
            hits[i] = inside;
        }, hits, true);
    }

    private static final class XorShift {
        private int state;

        XorShift(int seed) {
            state = seed;
        }

        float nextFloat() {
            state ^= state << 13;
            state ^= state >>> 17;
            state ^= state << 5;
            return (state >>> 8) * 0x1p-24f;
        }
    }

    /** Records, a list, an interface with two implementations, and allocation in the loop. */
    static Workload raytrace() {
        int width = Scale.root(800, 2), height = Scale.root(600, 2);
        float[] p = floats(4 * 24, -1, 1, 20), depth = new float[width * height];
        List<Shape> scene = new ArrayList<>();
        for (int k = 0; k < p.length; k += 4) {
            scene.add(new Sphere(new Vec(3 * p[k], 2 * p[k + 1], 7 + 2 * p[k + 2]), 0.5f + 0.2f * p[k + 3]));
        }
        scene.add(new Floor(-2.5f));
        return new Workload(depth.length, i -> {
            Vec ray = new Vec((i % width - width / 2f) / height, (height / 2f - i / width) / height, 1).unit();
            float nearest = 1000;
            for (Shape shape : scene) nearest = Math.min(nearest, shape.distanceAlong(ray));
            depth[i] = nearest;
        }, depth, true);
    }

    private record Vec(float x, float y, float z) {
        float dot(Vec other) {
            return x * other.x + y * other.y + z * other.z;
        }

        Vec unit() {
            float scale = 1 / (float) Math.sqrt(dot(this));
            return new Vec(x * scale, y * scale, z * scale);
        }
    }

    private interface Shape {
        float distanceAlong(Vec ray);
    }

    private record Sphere(Vec centre, float radius) implements Shape {
        @Override
        public float distanceAlong(Vec ray) {
            float along = centre.dot(ray), gap = along * along - centre.dot(centre) + radius * radius;
            return gap < 0 ? Float.POSITIVE_INFINITY : along - (float) Math.sqrt(gap);
        }
    }

    private record Floor(float level) implements Shape {
        @Override
        public float distanceAlong(Vec ray) {
            return ray.y() < 0 ? level / ray.y() : Float.POSITIVE_INFINITY;
        }
    }

    private ObjectWorkloads() {}
}
