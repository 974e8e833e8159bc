package dev.sunda.demo;

import java.io.File;
import java.io.IOException;
import java.util.function.IntConsumer;

/** Sharpens the picture that the first argument names, or a generated one. One item is one pixel. */
public final class ImageFilter {
    private static final int RADIUS = 2;
    private static final float[] BLUR_WEIGHTS = {1 / 16f, 4 / 16f, 6 / 16f, 4 / 16f, 1 / 16f};
    private static final float STRENGTH = 1.5f;

    public static void main(String[] args) throws IOException {
        Picture source;
        try {
            source = args.length > 0 ? Picture.read(new File(args[0])) : rings(1920, 1080);
        } catch (IOException | RuntimeException failure) {
            // ImageIO's readers report some damaged files with unchecked exceptions.
            System.err.println("Cannot read the picture " + args[0] + ": " + failure.getMessage());
            System.exit(2);
            return;
        }
        Picture expected = Picture.blank(source.width(), source.height());
        Picture result = Picture.blank(source.width(), source.height());
        Race.run("Sharpen a " + source.width() + " x " + source.height() + " picture", source.pixels().length,
                sharpen(source, expected.pixels()), sharpen(source, result.pixels()));
        result.checkAndSave(expected, "sharpened.png");
    }

    /** An unsharp mask: each colour moves away from the blur of its neighbourhood. */
    private static IntConsumer sharpen(Picture source, int[] out) {
        int width = source.width(), height = source.height();
        int[] pixels = source.pixels();
        return i -> {
            int x = i % width, y = i / width;
            float red = 0, green = 0, blue = 0;
            for (int dy = -RADIUS; dy <= RADIUS; dy++) {
                for (int dx = -RADIUS; dx <= RADIUS; dx++) {
                    int neighbour = pixels[clamp(y + dy, height - 1) * width + clamp(x + dx, width - 1)];
                    float weight = BLUR_WEIGHTS[dy + RADIUS] * BLUR_WEIGHTS[dx + RADIUS];
                    red += weight * channel(neighbour, 16);
                    green += weight * channel(neighbour, 8);
                    blue += weight * channel(neighbour, 0);
                }
            }
            int pixel = pixels[i];
            out[i] = pixel & Picture.OPAQUE
                    | awayFrom(red, channel(pixel, 16)) << 16
                    | awayFrom(green, channel(pixel, 8)) << 8
                    | awayFrom(blue, channel(pixel, 0));
        };
    }

    private static int channel(int pixel, int shift) {
        return pixel >> shift & 0xff;
    }

    private static int awayFrom(float blurred, int value) {
        return clamp((int) (value + STRENGTH * (value - blurred) + 0.5f), 255);
    }

    private static int clamp(int value, int highest) {
        return Math.min(Math.max(value, 0), highest);
    }

    /** Rings that grow finer towards the edge, where sharpening shows most. */
    private static Picture rings(int width, int height) {
        Picture picture = Picture.blank(width, height);
        for (int y = 0; y < height; y++) {
            for (int x = 0; x < width; x++) {
                int dx = x - width / 2, dy = y - height / 2;
                int ring = (int) (128 + 60 * Math.sin((dx * dx + dy * dy) / 2500.0));
                picture.pixels()[y * width + x] = Picture.OPAQUE | 255 * x / width << 16 | ring << 8 | 255 * y / height;
            }
        }
        return picture;
    }

    private ImageFilter() {}
}
