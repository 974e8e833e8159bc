package dev.sunda.fuzz;

import dev.sunda.behaviour.harness.Primitive;
import dev.sunda.fuzz.writer.Shape;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;

/** The choices of one program, all drawn from its seed. */
public final class Dice {
    private final Random random;

    public Dice(long seed) {
        // Random's first draws are alike for neighbouring seeds, and SplittableRandom's are not.
        random = new Random(new SplittableRandom(seed).nextLong());
    }

    public int below(int bound) {
        return random.nextInt(bound);
    }

    public boolean oneIn(int odds) {
        return below(odds) == 0;
    }

    public <T> T pick(List<T> choices) {
        return choices.get(below(choices.size()));
    }

    public String pick(String... choices) {
        return pick(List.of(choices));
    }

    public Shape shape() {
        return pick(List.of(Shape.UNIFORM, Shape.UNIFORM, Shape.AFFINE, Shape.VARYING, Shape.VARYING));
    }

    /** Mostly int, the type of indices and counters. */
    public Primitive type() {
        return oneIn(2) ? Primitive.INT : pick(List.of(Primitive.values()));
    }

    public Primitive numericType() {
        Primitive type = type();
        return type == Primitive.BOOLEAN ? Primitive.LONG : type;
    }

    public String literal(Primitive type) {
        if (type == Primitive.INT && !oneIn(3)) return type.literal(below(12) - 2);
        return type.literal(oneIn(2) ? pick(type.edges()) : type.sample(random));
    }
}
