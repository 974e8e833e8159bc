package dev.sunda.bench.objects;

import dev.sunda.bench.jobs.Engine;
import dev.sunda.bench.jobs.Job;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.Stream;

/** Moves the vertices of a mesh with the bones of its skeleton, and lights them, for a few frames. */
final class Skinning implements Job {
    record Vec(float x, float y, float z) {
        Vec plus(Vec v) {
            return new Vec(x + v.x, y + v.y, z + v.z);
        }

        Vec times(float s) {
            return new Vec(s * x, s * y, s * z);
        }

        float dot(Vec v) {
            return x * v.x + y * v.y + z * v.z;
        }

        Vec cross(Vec v) {
            return new Vec(y * v.z - z * v.y, z * v.x - x * v.z, x * v.y - y * v.x);
        }

        Vec unit() {
            return times(1 / (float) Math.sqrt(dot(this)));
        }
    }

    record Quaternion(float w, Vec axis) {
        Vec rotate(Vec v) {
            Vec twice = axis.cross(v).times(2);
            return v.plus(twice.times(w)).plus(axis.cross(twice));
        }
    }

    static final class Bone {
        Quaternion rotation;
        Vec offset;
    }

    record Influence(Bone bone, float weight) {}

    record Light(Vec position, float power) {}

    record Vertex(Vec position, Vec normal, Influence[] influences) {}

    private static final Vec ZERO = new Vec(0, 0, 0);

    private final Random random = new Random(25);
    private final Bone[] bones = Stream.generate(Bone::new).limit(60).toArray(Bone[]::new);
    private final Light[] lights =
            Stream.generate(() -> new Light(anyVec().times(5), random.nextFloat(20))).limit(8).toArray(Light[]::new);
    private final Vertex[] mesh = new Vertex[100_000];

    Skinning() {
        Arrays.setAll(mesh, i -> {
            Influence[] influences = new Influence[random.nextInt(2, 5)];
            int first = i * (bones.length - 4) / mesh.length;
            Arrays.setAll(influences, k -> new Influence(bones[first + k], 1f / influences.length));
            return new Vertex(anyVec(), anyVec().unit(), influences);
        });
    }

    private Vec anyVec() {
        return new Vec(random.nextFloat(-1, 1), random.nextFloat(-1, 1), random.nextFloat(-1, 1));
    }

    @Override
    public Object run(Engine engine) {
        float[] buffer = new float[4 * mesh.length];
        for (int frame = 0; frame < 5; frame++) {
            pose(frame);
            engine.forEach(mesh.length, i -> {
                Vertex vertex = mesh[i];
                Vec position = ZERO, normal = ZERO;
                for (Influence influence : vertex.influences()) {
                    Bone bone = influence.bone();
                    Vec moved = bone.rotation.rotate(vertex.position()).plus(bone.offset);
                    position = position.plus(moved.times(influence.weight()));
                    normal = normal.plus(bone.rotation.rotate(vertex.normal()).times(influence.weight()));
                }
                buffer[4 * i] = position.x();
                buffer[4 * i + 1] = position.y();
                buffer[4 * i + 2] = position.z();
                buffer[4 * i + 3] = brightness(position, normal.unit());
            });
        }
        return buffer;
    }

    private void pose(int frame) {
        for (int b = 0; b < bones.length; b++) {
            double half = 0.01 * b + 0.05 * frame;
            Vec axis = new Vec(1, b % 3, b % 5).unit();
            bones[b].rotation = new Quaternion((float) Math.cos(half), axis.times((float) Math.sin(half)));
            bones[b].offset = new Vec(0, 0.02f * b, 0.1f * frame);
        }
    }

    private float brightness(Vec position, Vec normal) {
        float sum = 0;
        for (Light light : lights) {
            Vec toLight = light.position().plus(position.times(-1));
            sum += light.power() * Math.max(0, normal.dot(toLight.unit())) / toLight.dot(toLight);
        }
        return sum;
    }
}
