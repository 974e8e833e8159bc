package dev.sunda.demo;

import java.io.IOException;
import java.util.function.IntConsumer;

/** Draws a detail of the Mandelbrot set. One item is one pixel, and neighbours leave the loop at different times. */
public final class Fractal {
    private static final int WIDTH = 1600, HEIGHT = 900, STEP_LIMIT = 400;
    private static final float CENTRE_REAL = -0.7463f, CENTRE_IMAGINARY = 0.1102f, PIXEL_SIZE = 0.000006f;

    public static void main(String[] args) throws IOException {
        Picture expected = Picture.blank(WIDTH, HEIGHT);
        Picture result = Picture.blank(WIDTH, HEIGHT);
        Race.run("Draw a " + WIDTH + " x " + HEIGHT + " fractal", WIDTH * HEIGHT,
                draw(expected.pixels()), draw(result.pixels()));
        result.checkAndSave(expected, "fractal.png");
    }

    private static IntConsumer draw(int[] pixels) {
        return i -> {
            float real = CENTRE_REAL + (i % WIDTH - WIDTH / 2) * PIXEL_SIZE;
            float imaginary = CENTRE_IMAGINARY - (i / WIDTH - HEIGHT / 2) * PIXEL_SIZE;
            pixels[i] = colour(stepsToEscape(real, imaginary));
        };
    }

    private static int stepsToEscape(float real, float imaginary) {
        float x = 0, y = 0;
        int steps = 0;
        while (steps < STEP_LIMIT && x * x + y * y <= 4) {
            float nextX = x * x - y * y + real;
            y = 2 * x * y + imaginary;
            x = nextX;
            steps++;
        }
        return steps;
    }

    /** From blue through green to red, and black for points that never escape. */
    private static int colour(int steps) {
        float late = (float) steps / STEP_LIMIT, early = 1 - late;
        int red = (int) (255 * 9 * early * late * late * late);
        int green = (int) (255 * 15 * early * early * late * late);
        int blue = (int) (255 * 9 * early * early * early * late);
        return Picture.OPAQUE | red << 16 | green << 8 | blue;
    }

    private Fractal() {}
}
