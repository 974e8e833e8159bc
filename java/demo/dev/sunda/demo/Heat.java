package dev.sunda.demo;

import dev.sunda.Resident;
import dev.sunda.Sunda;
import java.io.IOException;

/**
 * Lets heat spread through a plate, from three hot pipes to its cold edges, until it has settled. It uses a grid for
 * each step, a reduction to measure the change, and a resident scope, so that a card would copy the plate only once.
 */
public final class Heat {
    private static final int WIDTH = 480, HEIGHT = 270, STEPS_BETWEEN_CHECKS = 200;
    private static final float HOT = 100, SETTLED = 1e-3f;

    public static void main(String[] args) throws IOException {
        System.out.println();
        System.out.println("Spread heat through a " + WIDTH + " x " + HEIGHT + " plate");
        boolean[] isPipe = new boolean[WIDTH * HEIGHT];
        float[] heat = new float[isPipe.length], next = new float[isPipe.length];
        Sunda.forEach(WIDTH, HEIGHT, (x, y) -> isPipe[y * WIDTH + x] =
                isNear(x - 120, y - 90, 25) || isNear(x - 250, y - 180, 40) || isNear(x - 380, y - 80, 12));

        long start = System.nanoTime();
        int steps = 0;
        try (Resident scope = Sunda.resident(isPipe, heat, next)) {
            do {
                for (int end = steps + STEPS_BETWEEN_CHECKS; steps < end; steps += 2) {
                    step(heat, next, isPipe);
                    step(next, heat, isPipe);
                }
            } while (Sunda.reduceFloat(heat.length, 0, i -> Math.abs(heat[i] - next[i]), Math::max) > SETTLED);
            scope.fetch(heat);
            System.out.printf("  settled after %,d steps and %d ms, with %.1f degrees at the centre%n",
                    steps, (System.nanoTime() - start) / 1_000_000, heat[HEIGHT / 2 * WIDTH + WIDTH / 2]);
        }

        Picture picture = Picture.blank(WIDTH, HEIGHT);
        Sunda.forEach(heat.length, i -> picture.pixels()[i] = glow(heat[i] / HOT));
        System.out.println("  saved as " + picture.save("heat.png"));
    }

    /** Each cell inside the edges takes the mean of its neighbours. */
    private static void step(float[] from, float[] to, boolean[] isPipe) {
        Sunda.forEach(WIDTH - 2, HEIGHT - 2, (x, y) -> {
            int cell = (y + 1) * WIDTH + x + 1;
            float mean = (from[cell - 1] + from[cell + 1] + from[cell - WIDTH] + from[cell + WIDTH]) / 4;
            to[cell] = isPipe[cell] ? HOT : mean;
        });
    }

    private static boolean isNear(int dx, int dy, int radius) {
        return dx * dx + dy * dy < radius * radius;
    }

    /** From black through red and yellow to white. */
    private static int glow(float share) {
        return Picture.OPAQUE | channel(3 * share) << 16 | channel(3 * share - 1) << 8 | channel(3 * share - 2);
    }

    private static int channel(float strength) {
        return (int) (255 * Math.min(Math.max(strength, 0), 1));
    }

    private Heat() {}
}
