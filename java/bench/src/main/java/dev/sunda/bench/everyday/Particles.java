package dev.sunda.bench.everyday;

import dev.sunda.bench.everyday.PathTracer.Vec;
import dev.sunda.bench.jobs.Engine;
import dev.sunda.bench.jobs.Job;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Particles in a list, over many time steps: each on its own, or each pulled by all the others. */
final class Particles implements Job {
    static final class Particle {
        Vec position, velocity = Vec.ZERO;
        final double mass;

        Particle(Random random) {
            position = new Vec(random.nextGaussian(), random.nextGaussian(), random.nextGaussian());
            mass = random.nextDouble();
        }
    }

    private final boolean interacting;

    Particles(boolean interacting) {
        this.interacting = interacting;
    }

    private static Vec pull(Vec offset, double mass) {
        double squared = offset.dot(offset) + 0.01;
        return offset.times(mass / (squared * Math.sqrt(squared)));
    }

    @Override
    public Object run(Engine engine) {
        Random random = new Random(2);
        List<Particle> particles = new ArrayList<>();
        for (int i = 0; i < (interacting ? 3000 : 100_000); i++) particles.add(new Particle(random));
        double dt = 1e-3;
        for (int step = 0; step < (interacting ? 60 : 200); step++) {
            if (interacting) {
                engine.forEach(particles, p -> {
                    Vec acceleration = Vec.ZERO;
                    for (Particle q : particles) {
                        if (q != p) acceleration = acceleration.plus(pull(q.position.minus(p.position), q.mass));
                    }
                    p.velocity = p.velocity.plus(acceleration.times(dt));
                });
            } else {
                engine.forEach(particles, p -> p.velocity = p.velocity.plus(pull(p.position, -10).times(dt)));
            }
            engine.forEach(particles, p -> p.position = p.position.plus(p.velocity.times(dt)));
        }
        return particles.stream().mapToDouble(p -> p.position.dot(p.velocity)).toArray();
    }
}
