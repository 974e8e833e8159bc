package dev.sunda.libraries;

import static dev.sunda.behaviour.harness.Samples.filled;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import org.apache.commons.math3.geometry.euclidean.threed.Rotation;
import org.apache.commons.math3.geometry.euclidean.threed.Vector3D;
import org.joml.Intersectionf;
import org.joml.Matrix4f;
import org.joml.Quaternionf;
import org.joml.SimplexNoise;
import org.joml.Vector3f;
import org.junit.jupiter.api.Tag;
import org.locationtech.jts.algorithm.Distance;
import org.locationtech.jts.algorithm.Orientation;
import org.locationtech.jts.algorithm.PointLocation;
import org.locationtech.jts.algorithm.RobustLineIntersector;
import org.locationtech.jts.geom.Coordinate;

/** JTS, JOML and Apache Commons Math, unchanged, inside lambdas. */
@Tag("every-device")
class GeometryTest extends CaseSuite {
    private static final int N = 203;

    private static final Coordinate[] RING = {
        new Coordinate(1, 1), new Coordinate(12, 2), new Coordinate(6, 6), new Coordinate(13, 12),
        new Coordinate(2, 10), new Coordinate(1, 1)
    };

    static Case pointsInAndNearAPolygon() {
        double[] out = new double[N];
        return Case.of(N, i -> {
            Coordinate point = new Coordinate(i % 14, i / 14);
            out[i] = 100 * PointLocation.locateInRing(point, RING) + Distance.pointToSegment(point, RING[1], RING[2]);
        }, out);
    }

    /** The points are so nearly in line that JTS falls back on its double-double numbers. */
    static Case robustOrientation() {
        Coordinate from = new Coordinate(12, 12), to = new Coordinate(24, 24);
        Coordinate[] points =
                filled(new Coordinate[N], k -> new Coordinate(0.5 + k % 14 * 0x1p-53, 0.5 + k / 14 * 0x1p-53));
        int[] out = new int[N];
        return Case.of(N, i -> out[i] = Orientation.index(points[i], from, to), out);
    }

    static Case intersectionsOfSegments() {
        Coordinate[] out = new Coordinate[N];
        return Case.of(N, i -> {
            RobustLineIntersector lines = new RobustLineIntersector();
            lines.computeIntersection(new Coordinate(i % 14, 0), new Coordinate(i / 14, 13), RING[2], RING[3]);
            if (lines.hasIntersection()) out[i] = lines.getIntersection(0);
        }, (Object) out);
    }

    static Case transformsVerticesInPlace() {
        Matrix4f camera = new Matrix4f().perspective(1, 1.5f, 0.1f, 100).lookAt(3, 4, 5, 0, 0, 0, 0, 1, 0);
        Vector3f[] vertices = filled(new Vector3f[N], k -> new Vector3f(k % 5, k % 7 - 3, k * 0.1f));
        return Case.of(N, i -> {
            Quaternionf turn = new Quaternionf(i, 1, -2, 30).normalize();
            Matrix4f model = new Matrix4f().translate(i, 0, 1).rotate(turn).scale(2);
            camera.mul(model, model).transformProject(vertices[i]);
        }, (Object) vertices);
    }

    static Case raysAndNoise() {
        Vector3f a = new Vector3f(-1, -1, 2), b = new Vector3f(1, -1, 3), c = new Vector3f(0, 1, 2);
        float[] out = new float[N];
        return Case.of(N, i -> {
            Vector3f ray = new Vector3f(i % 14 - 7, i / 14 - 7, 10).normalize();
            float distance = Intersectionf.intersectRayTriangle(new Vector3f(), ray, a, b, c, 1e-6f);
            out[i] = distance < 0 ? SimplexNoise.noise(ray.x * 9, ray.y * 9, ray.z) : distance;
        }, out);
    }

    static Case rotations() {
        Rotation rotation = new Rotation(0.9, 0.1, -0.3, 0.2, true);
        Vector3D[] out = new Vector3D[N];
        return Case.of(N, i -> out[i] = rotation.applyTo(new Vector3D(i, 1, -i * i).normalize())
                .crossProduct(Vector3D.PLUS_K), (Object) out);
    }
}
