package dev.sunda.bench.everyday;

import dev.sunda.bench.jobs.Engine;
import dev.sunda.bench.jobs.Job;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;

/** A path tracer with a bounding volume hierarchy and a {@code Material} interface. */
final class PathTracer implements Job {
    record Vec(double x, double y, double z) {
        static final Vec ZERO = new Vec(0, 0, 0);

        Vec plus(Vec o) {
            return new Vec(x + o.x, y + o.y, z + o.z);
        }

        Vec minus(Vec o) {
            return new Vec(x - o.x, y - o.y, z - o.z);
        }

        Vec times(double s) {
            return new Vec(x * s, y * s, z * s);
        }

        Vec times(Vec o) {
            return new Vec(x * o.x, y * o.y, z * o.z);
        }

        double dot(Vec o) {
            return x * o.x + y * o.y + z * o.z;
        }

        Vec unit() {
            return times(1 / Math.sqrt(dot(this)));
        }

        double axis(int a) {
            return a == 0 ? x : a == 1 ? y : z;
        }

        static Vec inBall(SplittableRandom random) {
            while (true) {
                Vec v = new Vec(random.nextDouble(-1, 1), random.nextDouble(-1, 1), random.nextDouble(-1, 1));
                if (v.dot(v) < 1) return v;
            }
        }
    }

    record Ray(Vec from, Vec direction) {}
    record Hit(double t, Vec point, Vec normal, Material material) {}
    record Bounce(Ray ray, Vec tint) {}

    interface Material {
        Bounce scatter(Ray ray, Hit hit, SplittableRandom random);
    }

    record Matte(Vec tint) implements Material {
        @Override
        public Bounce scatter(Ray ray, Hit hit, SplittableRandom random) {
            return new Bounce(new Ray(hit.point, hit.normal.plus(Vec.inBall(random))), tint);
        }
    }

    record Mirror(Vec tint, double fuzz) implements Material {
        @Override
        public Bounce scatter(Ray ray, Hit hit, SplittableRandom random) {
            Vec in = ray.direction.unit();
            Vec out = in.minus(hit.normal.times(2 * in.dot(hit.normal))).plus(Vec.inBall(random).times(fuzz));
            return out.dot(hit.normal) > 0 ? new Bounce(new Ray(hit.point, out), tint) : null;
        }
    }

    record Box(Vec low, Vec high) {
        Box union(Box o) {
            return new Box(
                    new Vec(Math.min(low.x, o.low.x), Math.min(low.y, o.low.y), Math.min(low.z, o.low.z)),
                    new Vec(Math.max(high.x, o.high.x), Math.max(high.y, o.high.y), Math.max(high.z, o.high.z)));
        }

        boolean crossedBy(Ray ray, double limit) {
            double enter = 0, leave = limit;
            for (int a = 0; a < 3; a++) {
                double inverse = 1 / ray.direction.axis(a);
                double t0 = (low.axis(a) - ray.from.axis(a)) * inverse;
                double t1 = (high.axis(a) - ray.from.axis(a)) * inverse;
                enter = Math.max(enter, Math.min(t0, t1));
                leave = Math.min(leave, Math.max(t0, t1));
                if (leave <= enter) return false;
            }
            return true;
        }
    }

    interface Shape {
        Hit hit(Ray ray, double limit);

        Box box();
    }

    record Ball(Vec centre, double radius, Material material) implements Shape {
        @Override
        public Hit hit(Ray ray, double limit) {
            Vec offset = ray.from.minus(centre);
            double a = ray.direction.dot(ray.direction), b = offset.dot(ray.direction);
            double discriminant = b * b - a * (offset.dot(offset) - radius * radius);
            if (discriminant < 0) return null;
            double t = (-b - Math.sqrt(discriminant)) / a;
            if (t < 1e-3 || t > limit) return null;
            Vec point = ray.from.plus(ray.direction.times(t));
            return new Hit(t, point, point.minus(centre).times(1 / radius), material);
        }

        @Override
        public Box box() {
            Vec r = new Vec(radius, radius, radius);
            return new Box(centre.minus(r), centre.plus(r));
        }
    }

    record Bvh(Shape left, Shape right, Box box) implements Shape {
        static Shape of(List<Shape> shapes, int axis) {
            if (shapes.size() == 1) return shapes.get(0);
            List<Shape> sorted = new ArrayList<>(shapes);
            sorted.sort(Comparator.comparingDouble(shape -> shape.box().low.axis(axis)));
            int half = sorted.size() / 2;
            Shape left = of(sorted.subList(0, half), 2 - axis);
            Shape right = of(sorted.subList(half, sorted.size()), 2 - axis);
            return new Bvh(left, right, left.box().union(right.box()));
        }

        @Override
        public Hit hit(Ray ray, double limit) {
            if (!box.crossedBy(ray, limit)) return null;
            Hit first = left.hit(ray, limit);
            Hit second = right.hit(ray, first == null ? limit : first.t);
            return second == null ? first : second;
        }
    }

    private final Shape world;

    PathTracer() {
        Random random = new Random(1);
        List<Shape> balls = new ArrayList<>();
        balls.add(new Ball(new Vec(0, -1000, 0), 1000, new Matte(new Vec(0.5, 0.5, 0.5))));
        for (int i = 0; i < 400; i++) {
            Vec tint = new Vec(random.nextDouble(), random.nextDouble(), random.nextDouble());
            Vec centre = new Vec(i % 20 - 10 + random.nextDouble() / 3, 0.3, -i / 20 - random.nextDouble() / 3);
            balls.add(new Ball(centre, 0.3, i % 4 == 0 ? new Mirror(tint, 0.1) : new Matte(tint)));
        }
        world = Bvh.of(balls, 0);
    }

    private Vec colour(Ray ray, int depth, SplittableRandom random) {
        if (depth == 0) return Vec.ZERO;
        Hit hit = world.hit(ray, Double.POSITIVE_INFINITY);
        if (hit == null) return new Vec(0.6, 0.8, 1).times(0.75 + ray.direction.unit().y / 4);
        Bounce bounce = hit.material.scatter(ray, hit, random);
        return bounce == null ? Vec.ZERO : bounce.tint.times(colour(bounce.ray, depth - 1, random));
    }

    @Override
    public Object run(Engine engine) {
        int width = 400, height = 300, samples = 8;
        double[] image = new double[width * height];
        engine.forEach(image.length, pixel -> {
            SplittableRandom random = new SplittableRandom(pixel);
            Vec total = Vec.ZERO;
            for (int s = 0; s < samples; s++) {
                double u = (pixel % width + random.nextDouble()) / width - 0.5;
                double v = 0.1 - (pixel / width + random.nextDouble()) / width;
                total = total.plus(colour(new Ray(new Vec(0, 3, 5), new Vec(u, v, -1)), 10, random));
            }
            image[pixel] = (total.x + total.y + total.z) / samples;
        });
        return image;
    }
}
