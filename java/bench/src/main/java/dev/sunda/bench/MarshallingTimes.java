package dev.sunda.bench;

import dev.sunda.Sunda;
import java.util.Arrays;

/**
 * Prints what it costs to copy objects to a kernel and back, as a GPU needs. Each time is that of a whole launch whose
 * kernel does next to nothing, beside a Java loop that copies the same four fields into arrays that it already has.
 */
public final class MarshallingTimes {
    private static final int[] COUNTS = {10, 1_000, 100_000, 1_000_000, 3_000_000, 10_000_000};

    /** A sample handles at least this many objects, over as many launches as that takes. */
    private static final int OBJECTS_PER_SAMPLE = 100_000;

    private static final int WARM_UPS = 10, SAMPLES = 15;

    private static final class Particle {
        float x, y, z, mass;

        Particle(int seed) {
            x = y = z = mass = seed;
        }
    }

    public static void main(String[] args) {
        System.setProperty("sunda.objects", "copy");
        System.out.printf("%nLaunches over objects of four float fields, in nanoseconds an object; %s%n",
                Machine.describe());
        System.out.printf("%10s %10s %10s %8s %10s %8s %16s%n",
                "objects", "Java loop", "read", "ratio", "written", "ratio", "written, fresh");
        for (int count : COUNTS) {
            measure(count);
        }
    }

    private static void measure(int count) {
        Particle[] particles = particles(count);
        float[][] copies = new float[4][count];
        float[] sums = new float[count];
        double loop = median(count, () -> copy(particles, copies[0], copies[1], copies[2], copies[3]));
        double read = median(count, () -> read(particles, sums));
        double written = median(count, () -> write(particles));
        // The JVM computes an object's identity hash once, in a slow call.
        Particle[] fresh = particles(count);
        double first = nanosPerObject(count, 1, () -> write(fresh));
        System.out.printf("%,10d %10.1f %10.1f %8.1f %10.1f %8.1f %16.1f%n",
                count, loop, read, read / loop, written, written / loop, first);
    }

    private static Particle[] particles(int count) {
        Particle[] particles = new Particle[count];
        Arrays.setAll(particles, Particle::new);
        return particles;
    }

    private static void copy(Particle[] particles, float[] xs, float[] ys, float[] zs, float[] masses) {
        for (int i = 0; i < particles.length; i++) {
            Particle particle = particles[i];
            xs[i] = particle.x;
            ys[i] = particle.y;
            zs[i] = particle.z;
            masses[i] = particle.mass;
        }
    }

    private static void read(Particle[] particles, float[] sums) {
        Sunda.forEach(particles.length, i -> {
            Particle particle = particles[i];
            sums[i] = particle.x + particle.y + particle.z + particle.mass;
        });
    }

    /** Every field changes in every launch. */
    private static void write(Particle[] particles) {
        Sunda.forEach(particles, particle -> {
            particle.x = -particle.x;
            particle.y = -particle.y;
            particle.z = -particle.z;
            particle.mass = -particle.mass;
        });
    }

    private static double median(int count, Runnable work) {
        double[] samples = new double[WARM_UPS + SAMPLES];
        Arrays.setAll(samples, sample -> nanosPerObject(count, Math.max(1, OBJECTS_PER_SAMPLE / count), work));
        Arrays.sort(samples, WARM_UPS, samples.length);
        return samples[WARM_UPS + SAMPLES / 2];
    }

    private static double nanosPerObject(int count, int repeats, Runnable work) {
        long start = System.nanoTime();
        for (int repeat = 0; repeat < repeats; repeat++) {
            work.run();
        }
        return (double) (System.nanoTime() - start) / repeats / count;
    }

    private MarshallingTimes() {}
}
